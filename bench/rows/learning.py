"""texspan.torch and resizing, timed from Python, against PyTorch. Each side makes its own results."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from rows import Timing, TimingAndMemory, Unavailable, median_seconds, row
from rows.python import on_two_cores, our_ndimage
from rows.volume import oblique, package

Work = Callable[[], Any]


class Sides:
    def __init__(self, build: Path, device: str = "cuda") -> None:
        our_ndimage(build)
        self.torch, self.texspan, self.device = package("torch"), package("texspan"), device
        self.ours, self.theirs = self.texspan.torch, self.torch.nn.functional
        if device == "cuda" and (len(self.texspan.devices()) == 1 or not self.torch.cuda.is_available()):
            raise Unavailable("needs a GPU")
        self.torch.manual_seed(1)

    def noise(self, *shape: int) -> Any:
        return self.torch.rand(shape, device=self.device)

    def smooth_grid(self, items: int, *sides: int) -> Any:
        """The identity, and a smooth random field of up to 8 voxels."""
        axes = len(sides)
        identity = self.torch.eye(axes, axes + 1, device=self.device).expand(items, -1, -1)
        coarse = (self.noise(items, axes, *[8] * axes) - 0.5) * 32 / sides[0]
        field = self.theirs.interpolate(coarse, sides, mode="trilinear" if axes == 3 else "bilinear")
        return (self.theirs.affine_grid(identity, (items, 1, *sides), False) + field.movedim(1, -1)).contiguous()

    def extra_memory(self, work: Work) -> int:
        """On the GPU, where all of texspan's comes from PyTorch's allocator."""
        self.torch.cuda.reset_peak_memory_stats()
        _results = work()
        return int(self.torch.cuda.max_memory_allocated() - self.torch.cuda.memory_allocated())

    def race(self, ours: Work, *theirs: Work, repeats: int = 101, share: float = 1e-4) -> Timing:
        """Each gives a tuple of tensors. The baseline is the fastest of `theirs`."""
        for found, expected in zip(ours(), theirs[0](), strict=True):
            # A few points are within rounding of a kink or a tie.
            differs = (found - expected).abs() > share * expected.abs().max()
            assert differs.float().mean() < 1e-4, f"{differs.sum()} of {differs.numel()} results differ"

        def seconds(work: Work) -> float:
            return median_seconds(lambda: (work(), self.torch.cuda.synchronize()), repeats)

        if self.device == "cpu":
            self.torch.set_num_threads(2)
            return Timing(on_two_cores(ours, repeats), median_seconds(theirs[0], repeats))
        memory = self.extra_memory(ours), self.extra_memory(theirs[0])
        return TimingAndMemory(seconds(ours), min(map(seconds, theirs)), memory)

    def passes(self, function: Callable[..., Any], *tensors: Any, weights: Any = None) -> Work:
        """The forward pass, and with `weights` the gradients of those tensors that require one."""

        def work() -> Any:
            result = function(*tensors, align_corners=False)
            leaves = [tensor for tensor in tensors if tensor.requires_grad]
            return result.detach(), *(self.torch.autograd.grad(result, leaves, weights) if leaves else ())

        return work

    def race_grid_sample(self, input: Any, grid: Any, repeats: int = 101) -> Timing:
        weights = self.noise(*input.shape[:2], *grid.shape[1:-1])
        sides = (self.passes(each.grid_sample, input, grid, weights=weights) for each in (self.ours, self.theirs))
        return self.race(*sides, repeats=repeats)


def warp(build: Path, of_input: bool, of_grid: bool) -> Timing:
    sides = Sides(build)
    input, grid = sides.noise(1, 1, 256, 256, 256), sides.smooth_grid(1, 256, 256, 256)
    return sides.race_grid_sample(input.requires_grad_(of_input), grid.requires_grad_(of_grid))


@row("torch_grid", 2.2)
def grid(build: Path) -> Timing:
    return warp(build, False, False)


@row("torch_grid_slope", 2)
def grid_slope(build: Path) -> Timing:
    return warp(build, False, True)


@row("torch_grid_both", 1.3)
def grid_both(build: Path) -> Timing:
    return warp(build, True, True)


def turn(sides: Sides) -> Any:
    theta = sides.torch.tensor(oblique(256)[None], dtype=sides.torch.float32, device=sides.device)
    theta[:, :, 3] = 0
    return theta


@row("torch_affine", 3)
def affine(build: Path) -> Timing:
    sides = Sides(build)
    input, theta = sides.noise(1, 1, 256, 256, 256), turn(sides)
    ready = sides.theirs.affine_grid(theta, input.shape, False)
    timing = sides.race(
        sides.passes(sides.ours.affine_sample, input, theta), sides.passes(sides.theirs.grid_sample, input, ready)
    )
    return within_a_mebibyte(timing)


@row("torch_affine_slope", 10)
def affine_slope(build: Path) -> Timing:
    sides = Sides(build)
    # Over noise, the sums of the gradient would cancel to their rounding errors.
    input = sides.theirs.interpolate(sides.noise(1, 1, 8, 8, 8), (256,) * 3, mode="trilinear")
    theta = turn(sides).requires_grad_()

    def theirs(input: Any, theta: Any, align_corners: bool) -> Any:
        grid = sides.theirs.affine_grid(theta, input.shape, align_corners)
        return sides.theirs.grid_sample(input, grid, align_corners=align_corners)

    both = (sides.passes(each, input, theta, weights=input) for each in (sides.ours.affine_sample, theirs))
    return sides.race(*both, share=2e-3)


@row("torch_images", 1.5)
def images(build: Path) -> Timing:
    sides = Sides(build)
    return sides.race_grid_sample(sides.noise(64, 3, 512, 512), sides.smooth_grid(64, 512, 512))


@row("torch_scattered", 2)
def scattered(build: Path) -> Timing:
    sides = Sides(build)
    first = sides.noise(1, 16, 128, 128, 128).requires_grad_()
    last = first.detach().contiguous(memory_format=sides.torch.channels_last_3d).requires_grad_()
    points, weights = sides.noise(1, 1, 1, 4_000_000, 3) * 2 - 1, sides.noise(1, 16, 1, 1, 4_000_000)
    theirs = (sides.passes(sides.theirs.grid_sample, input, points, weights=weights) for input in (last, first))
    return sides.race(sides.passes(sides.ours.grid_sample, last, points, weights=weights), *theirs, repeats=5)


@row("torch_call", 0.5)
def call(build: Path) -> Timing:
    sides = Sides(build)
    return sides.race_grid_sample(sides.noise(1, 1, 8, 8, 8), sides.smooth_grid(1, 8, 8, 8), 2000)


def within_a_mebibyte(timing: Timing) -> Timing:
    if isinstance(timing, TimingAndMemory):
        assert timing.extra_memory[0] <= 2**20, f"it took {timing.extra_memory[0]} more bytes"
    return timing


def doubled_argmax(sides: Sides, scores: Any) -> Any:
    return sides.theirs.interpolate(scores[None], scale_factor=2, mode="trilinear")[0].argmax(0)


def argmax(sides: Sides, side: int, repeats: int) -> Timing:
    scores = sides.noise(25, side, side, side)
    timing = sides.race(
        lambda: (sides.texspan.resize_argmax(scores, (2 * side,) * 3),),
        lambda: (doubled_argmax(sides, scores),),
        repeats=repeats,
    )
    return within_a_mebibyte(timing)


@row("resize_argmax", 8)
def argmax_on_gpu(build: Path) -> Timing:
    return argmax(Sides(build), 192, 15)


@row("resize_argmax_cpu", 8)
def argmax_on_cpu(build: Path) -> Timing:
    return argmax(Sides(build, "cpu"), 96, 3)


@row("resize_labels", 25)
def labels(build: Path) -> Timing:
    """Regions about 12 voxels wide."""
    sides = Sides(build)
    regions = sides.theirs.interpolate(sides.noise(1, 25, 16, 16, 16), (192,) * 3, mode="trilinear")[0].argmax(0)
    return sides.race(
        lambda: (sides.texspan.resize_labels(regions, (384,) * 3),),
        lambda: (doubled_argmax(sides, sides.theirs.one_hot(regions, 25).movedim(-1, 0).float()),),
    )
