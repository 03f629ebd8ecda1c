"""texspan.torch against PyTorch's own operators, SciPy and finite differences."""

import doctest
import itertools

import numpy as np
import pytest
import texspan
from scipy import ndimage

torch = pytest.importorskip("torch")
F = torch.nn.functional
ours = texspan.torch

PADDINGS = ["zeros", "border", "reflection"]
SMOOTH_MODES = ["bilinear", "bicubic", "bspline2", "bspline3", "bspline4", "bspline5"]
THEIR_MODES = [(2, "nearest"), (2, "bilinear"), (2, "bicubic"), (3, "nearest"), (3, "bilinear")]
each_of_theirs = pytest.mark.parametrize(
    "axes, mode, padding, aligned", [(*a, *b) for a in THEIR_MODES for b in itertools.product(PADDINGS, [False, True])]
)


@pytest.fixture
def rand(device):
    """Seeded numbers from -reach to reach."""
    generator = torch.Generator().manual_seed(3)

    def make(*shape, reach=1.0, dtype=torch.float32):
        return ((torch.rand(shape, generator=generator, dtype=torch.float64) * 2 - 1) * reach).to(device, dtype)

    return make


def with_gradients(function, *tensors):
    leaves = [tensor.detach().requires_grad_() for tensor in tensors]
    result = function(*leaves)
    weights = torch.arange(result.numel(), device=result.device).reshape(result.shape).remainder(7).sub(3) / 4
    return [result.detach(), *torch.autograd.grad(result, leaves, weights.to(result.dtype))]


def assert_agree(found, expected, share=1e-5):
    for one, other in zip(found, expected, strict=True):
        torch.testing.assert_close(one, other, rtol=0, atol=share * max(float(other.abs().max()), 0.1))


def assert_same_as_theirs(input, grid, *options, share=1e-5):
    found = with_gradients(lambda x, g: ours.grid_sample(x, g, *options), input, grid)
    assert_agree(found, with_gradients(lambda x, g: F.grid_sample(x, g, *options), input, grid), share)


def near_identity(rand, axes, items=2, dtype=torch.float32):
    noise = rand(items, axes, axes + 1, reach=0.3, dtype=dtype)
    return noise + torch.eye(axes, axes + 1, device=noise.device, dtype=dtype)


def test_docstrings_show_what_the_calls_give():
    results = doctest.testmod(ours)
    assert results.attempted > 0 and results.failed == 0


@each_of_theirs
@pytest.mark.parametrize("dtype, share", [(torch.float32, 1e-5), (torch.float64, 1e-12)])
def test_grid_sample_inside_and_outside(rand, axes, mode, padding, aligned, dtype, share):
    input = rand(2, 3, *(5, 6, 7)[-axes:], dtype=dtype)
    assert_same_as_theirs(
        input, rand(2, *(4, 9, 8)[-axes:], axes, reach=3.2, dtype=dtype), mode, padding, aligned, share=share
    )


@each_of_theirs
@pytest.mark.parametrize("sides", [(3, 5, 9), (4, 2, 8), (1, 1, 2)], ids=str)
def test_grid_sample_on_edges_and_ties(rand, device, axes, mode, padding, aligned, sides):
    steps = torch.arange(-3, 3.01, 0.125, device=device)
    grid = torch.cartesian_prod(*[steps, steps[::2], steps[::4]][:axes]).reshape(1, *[1] * (axes - 1), -1, axes)
    assert_same_as_theirs(rand(1, 2, *sides[-axes:]), grid, mode, padding, aligned)


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("aligned", [False, True])
def test_the_identity_has_pytorchs_slopes_though_each_point_is_on_a_kink(rand, device, axes, aligned):
    input = rand(1, 1, *(11, 13, 23)[-axes:])
    grid = F.affine_grid(torch.eye(axes, axes + 1)[None], input.shape, aligned)
    # On a GPU PyTorch fuses a coordinate's last subtraction, which moves some points off their kinks.
    found, expected = (
        with_gradients(lambda x, g, f=f: f(x, g, align_corners=aligned).cpu(), input.to(on), grid.to(on))
        for f, on in ((ours.grid_sample, device), (F.grid_sample, "cpu"))
    )
    # At the first voxel, its builds for the CPU differ too.
    inner = (0, *[slice(1, None)] * axes)
    assert_agree([found[0], found[1].cpu(), found[2][inner].cpu()], [expected[0], expected[1], expected[2][inner]])


@pytest.mark.parametrize("axes, mode", [(2, "bilinear"), (3, "bilinear")])
def test_planes_large_enough_for_the_tuned_kernels(rand, axes, mode):
    sides = (200, 210) if axes == 2 else (33, 34, 35)
    input, theta = rand(2, 2, *sides), near_identity(rand, axes)
    assert_same_as_theirs(input, F.affine_grid(theta, input.shape, False), mode, "zeros", False, share=1e-4)


@each_of_theirs
def test_affine_sample(rand, axes, mode, padding, aligned):
    input, theta = rand(2, 3, *(5, 6, 7)[-axes:], dtype=torch.float64), near_identity(rand, axes, dtype=torch.float64)
    for size in ((2, 3, *(4, 9, 8)[-axes:]), (2, 3, *(3, 2, 5)[-axes:])):

        def theirs(x, t, size=size):
            return F.grid_sample(x, F.affine_grid(t, size, aligned), mode, padding, aligned)

        def fused(x, t, size=size):
            return ours.affine_sample(x, t, size, mode, padding, aligned)

        expected = with_gradients(theirs, input, theta)
        assert_agree(with_gradients(fused, input, theta), expected, 1e-12)
        assert_agree([each.double() for each in with_gradients(fused, input.float(), theta.float())], expected)


@pytest.mark.parametrize("axes", [2, 3])
def test_warp_counts_voxels_in_the_arrays_order(rand, device, axes):
    input, moves = rand(2, 3, *(5, 6, 7)[-axes:]), rand(2, axes, *(4, 9, 8)[-axes:], reach=3)

    def theirs(x, d):
        index = torch.meshgrid(*[torch.arange(n, device=device) for n in d.shape[2:]], indexing="ij")
        grid = [(2 * (index[a] + d[:, a]) + 1) / x.shape[2 + a] - 1 for a in reversed(range(axes))]
        return F.grid_sample(x, torch.stack(grid, -1), align_corners=False)

    assert_agree(with_gradients(ours.warp, input, moves), with_gradients(theirs, input, moves))


@each_of_theirs
def test_splat_is_pytorchs_backward_pass(rand, axes, mode, padding, aligned):
    input, grid = rand(2, 3, *(5, 6, 7)[-axes:]).requires_grad_(), rand(2, *(4, 9, 8)[-axes:], axes, reach=2)
    samples = F.grid_sample(input, grid, mode, padding, aligned)
    values = rand(*samples.shape)
    found = ours.splat(values, grid, input.shape[2:], mode, padding, aligned)
    assert_agree([found], torch.autograd.grad(samples, input, values))


@pytest.mark.parametrize("order", [1, 2, 3, 4, 5])
@pytest.mark.parametrize(
    "padding, aligned, scipys",
    [
        ("zeros", False, "grid-constant"),
        ("border", True, "nearest"),
        ("reflection", False, "reflect"),
        ("reflection", True, "mirror"),
        ("wrap", False, "grid-wrap"),
    ],
)
def test_splines_wrap_and_fill_agree_with_scipy(rand, order, padding, aligned, scipys):
    input, grid = rand(1, 1, 14, 15, 16, dtype=torch.float64), rand(1, 4, 9, 8, 3, reach=1.4, dtype=torch.float64)
    sides = np.array(input.shape[2:])
    places = grid[0].cpu().numpy()[..., ::-1] * (sides - aligned) / 2 + (sides - 1) / 2
    expected = ndimage.map_coordinates(
        input[0, 0].cpu(), np.moveaxis(places, -1, 0), order=order, mode=scipys, cval=2.5
    )
    found = ours.grid_sample(input, grid, "bilinear" if order == 1 else f"bspline{order}", padding, aligned, fill=2.5)
    np.testing.assert_allclose(found[0, 0].cpu(), expected, atol=2e-4)


@pytest.mark.parametrize("padding", PADDINGS)
def test_bicubic_in_a_volume_is_pytorchs_on_each_axis(rand, padding):
    planes, line, grid = rand(1, 1, 6, 7), rand(1, 1, 1, 5), rand(1, 1, 1, 90, 3, reach=1.6)
    options = "bicubic", padding, False
    along_z = F.grid_sample(line, F.pad(grid[0, ..., 2:], (0, 1)), *options)
    found = ours.grid_sample(line.reshape(1, 1, 5, 1, 1) * planes[:, :, None], grid, *options)
    assert_agree([found[:, :, 0]], [F.grid_sample(planes, grid[0, ..., :2], *options) * along_z])


@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("padding", PADDINGS)
def test_label_is_the_argmax_of_one_mask_a_label(rand, device, axes, padding):
    names = torch.tensor([-(2**62), 0, 7, 2**62, 2**62 + 1], device=device)
    classes = (rand(2, 1, *(4, 8, 8)[-axes:]) * 2.49).round().long() + 2
    grid = (rand(2, *(4, 9, 8)[-axes:], axes, reach=1.5) * 16).round() / 16
    masks = F.one_hot(classes[:, 0], 5).movedim(-1, 1).double()
    weights = F.grid_sample(masks, grid.double(), padding_mode=padding, align_corners=False)
    weights[:, 1] += 1 - weights.sum(1)
    assert torch.equal(ours.grid_sample(names[classes], grid, "label", padding)[:, 0], names[weights.argmax(1)])


@pytest.mark.parametrize("dtype, share", [(torch.float16, 1e-3), (torch.bfloat16, 8e-3)])
@pytest.mark.parametrize("axes, mode", THEIR_MODES)
def test_half_types_agree_with_pytorch_in_float32(rand, dtype, share, axes, mode):
    input, grid = (
        rand(2, 3, *(5, 60, 70)[-axes:], dtype=dtype),
        rand(2, *(4, 9, 8)[-axes:], axes, reach=1.2, dtype=dtype),
    )
    found = with_gradients(lambda x, g: ours.grid_sample(x, g, mode), input, grid)
    assert {each.dtype for each in found} == {dtype}
    expected = with_gradients(lambda x, g: F.grid_sample(x, g, mode, align_corners=False), input.float(), grid.float())
    assert_agree([each.float() for each in found], expected, share)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.int16, torch.int32, torch.int64, torch.bool])
def test_integers_are_read_as_they_lie(rand, dtype):
    input, grid = (rand(2, 3, 6, 7) * 100).abs().floor().remainder(60).to(dtype), rand(2, 9, 8, 2, reach=1.2)
    expected = with_gradients(lambda g: F.grid_sample(input.float(), g, align_corners=False), grid)
    assert_agree(with_gradients(lambda g: ours.grid_sample(input, g), grid), expected)
    picked = ours.grid_sample(input, grid, "nearest")
    assert picked.dtype == dtype and torch.equal(
        picked.float(), F.grid_sample(input.float(), grid, "nearest", "zeros", False)
    )


def test_any_layout_gives_the_same_bits(rand):
    input, grid = rand(2, 4, 5, 6, 7), rand(1, 4, 9, 8, 3).expand(2, -1, -1, -1, -1)
    expected = with_gradients(ours.grid_sample, input, grid.contiguous())
    last = input.contiguous(memory_format=torch.channels_last_3d)
    for found in (
        with_gradients(ours.grid_sample, last, grid),
        with_gradients(ours.grid_sample, input, grid.movedim(-1, 1).contiguous().movedim(1, -1)),
    ):
        assert all(map(torch.equal, found, expected))


def operators(rand, axes, mode="bilinear", padding="zeros", dtype=torch.float64):
    """Each function, with its tensors."""
    sides, others = (3, 4, 3)[-axes:], (2, 2, 3)[-axes:]
    input, grid = rand(2, 2, *sides, dtype=dtype), rand(2, *others, axes, reach=1.3, dtype=dtype)
    order = 1 if mode in ("bilinear", "bicubic") else int(mode[-1])
    return {
        "grid_sample": (lambda x, g: ours.grid_sample(x, g, mode, padding, fill=0.7), input, grid),
        "affine_sample": (
            lambda x, t: ours.affine_sample(x, t, others, mode, padding, True),
            input,
            near_identity(rand, axes, dtype=dtype),
        ),
        "warp": (lambda x, d: ours.warp(x, d, mode, padding), input, rand(2, axes, *others, reach=2, dtype=dtype)),
        "splat": (lambda v, g: ours.splat(v, g, sides, mode, padding), rand(2, 2, *others, dtype=dtype), grid),
        "resize": (lambda x: texspan.resize(x, (5, 2, 2)[-axes:], [0, order, 1][-axes:], True), input),
    }


each_operator = pytest.mark.parametrize("name", ["grid_sample", "affine_sample", "warp", "splat", "resize"])


@each_operator
@pytest.mark.parametrize("axes", [2, 3])
@pytest.mark.parametrize("mode, padding", list(zip(SMOOTH_MODES, itertools.cycle([*PADDINGS, "wrap"]), strict=False)))
def test_first_and_second_derivatives_match_finite_differences(rand, name, axes, mode, padding):
    function, *tensors = operators(rand, axes, mode, padding)[name]
    leaves = [tensor.requires_grad_() for tensor in tensors]
    assert torch.autograd.gradcheck(function, leaves, fast_mode=True, check_batched_grad=False)
    assert torch.autograd.gradgradcheck(function, leaves, fast_mode=True)


@each_operator
def test_each_registered_operator_passes_opcheck(rand, name):
    calls = []

    class Recording(torch.utils._python_dispatch.TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments, options=None):
            if operator.namespace == "texspan":
                calls.append((operator, arguments))
            return operator(*arguments, **options or {})

    with Recording():
        with_gradients(*operators(rand, 3)[name])
    assert len(calls) > 1
    for operator, arguments in calls:
        leaves = [each.detach().requires_grad_() if torch.is_tensor(each) else each for each in arguments]
        torch.library.opcheck(operator, leaves)


def test_compile_takes_a_whole_graph(rand):
    all_of_them = list(operators(rand, 3, "bspline3", dtype=torch.float32).values())
    counts = [len(entry) - 1 for entry in all_of_them]

    def together(*tensors):
        rest = iter(tensors)
        return torch.cat(
            [entry[0](*[next(rest) for _ in range(n)]).flatten() for entry, n in zip(all_of_them, counts, strict=True)]
        )

    tensors = [tensor for entry in all_of_them for tensor in entry[1:]]
    assert_agree(with_gradients(torch.compile(together, fullgraph=True), *tensors), with_gradients(together, *tensors))


def test_compile_follows_changing_sizes_and_function_transforms(rand):
    def loss(input, grid):
        return texspan.resize(ours.grid_sample(input, grid), (3, input.shape[-1] + 1)).square().sum()

    for function in (loss, torch.func.grad(loss, 1)):
        compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
        for side in (5, 6, 8):
            tensors = rand(2, 1, 4, side), rand(2, side + 1, 4, 2)
            assert_agree([compiled(*tensors)], [function(*tensors)])


@each_operator
def test_vmap_and_grad_agree_with_a_loop(rand, name):
    function, first, *rest = operators(rand, 2, "bspline3")[name]
    numbers = tuple(range(1 + len(rest)))
    slopes = torch.func.grad(lambda *tensors: function(*tensors).square().sum(), numbers)
    for moved in numbers:
        variants = [
            [each * scale if k == moved else each for k, each in enumerate([first, *rest])] for scale in (1, 0.9, 0.8)
        ]
        dims = tuple(1 if k == moved else None for k in numbers)
        stacked = [
            torch.stack(column, 1) if k == moved else column[0] for k, column in enumerate(zip(*variants, strict=True))
        ]
        assert_agree([torch.vmap(function, dims)(*stacked)], [torch.stack([function(*each) for each in variants])])
        looped = []
        for each in variants:
            leaves = [tensor.detach().requires_grad_() for tensor in each]
            looped.append(torch.autograd.grad(function(*leaves).square().sum(), leaves))
        assert_agree(torch.vmap(slopes, dims)(*stacked), [torch.stack(column) for column in zip(*looped, strict=True)])


@each_operator
def test_forward_mode_raises(rand, name):
    function, *tensors = operators(rand, 2)[name]
    with pytest.raises(NotImplementedError):
        torch.func.jvp(function, tuple(tensors), tuple(tensors))
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError):
        function(*[torch.autograd.forward_ad.make_dual(each, each.clone()) for each in tensors])


def test_dispatch_modes_and_negated_views_are_not_bypassed(rand):
    from torch.utils._python_dispatch import TorchDispatchMode

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, function, types, arguments=(), options=None):
            seen.append(function)
            return function(*arguments, **options or {})

    seen, input, grid = [], rand(1, 2, 5, 7), rand(1, 3, 4, 2)
    with Recorder():
        ours.grid_sample(input, grid)
    assert torch.ops.texspan.gather.default in seen
    negated = torch.complex(input, input).conj().imag
    assert_agree([ours.grid_sample(negated, grid)], [F.grid_sample(-input, grid, align_corners=False)])


def test_autocast_leaves_coordinates_in_float32(rand, device):
    input, theta = rand(2, 1, 300, 300, dtype=torch.bfloat16), near_identity(rand, 2)
    expected = F.grid_sample(input.double(), F.affine_grid(theta.double(), input.shape, False), align_corners=False)
    with torch.autocast(device, torch.bfloat16):
        assert_agree([ours.affine_sample(input, theta)], [expected.float()])


@each_operator
def test_gradients_have_the_same_bits_on_any_threads_and_device(rand, name):
    function, *tensors = operators(rand, 3, "bspline3", dtype=torch.float32)[name]
    texspan.set_num_threads(1)
    expected = with_gradients(function, *[tensor.cpu() for tensor in tensors])
    texspan.set_num_threads(0)
    torch.use_deterministic_algorithms(True)
    try:
        found = with_gradients(function, *tensors)
    finally:
        torch.use_deterministic_algorithms(False)
    assert all(torch.equal(one.cpu(), other) for one, other in zip(found, expected, strict=True))


@pytest.mark.parametrize("mode", ["nearest", "label", *SMOOTH_MODES])
@pytest.mark.parametrize("padding", [*PADDINGS, "wrap"])
def test_a_coordinate_that_is_not_finite_gives_the_fill(rand, mode, padding):
    input, grid = rand(1, 1, 5, 6, 7).requires_grad_(), rand(1, 1, 1, 6, 3)
    grid[0, 0, 0, :5, 1] = torch.tensor([torch.nan, torch.inf, -torch.inf, 1e30, -1e30])
    samples = ours.grid_sample(input, grid.requires_grad_(), mode, padding, fill=9)
    assert samples.flatten()[:3].tolist() == [9] * 3 and samples.isfinite().all()
    if mode != "label":
        assert all(each.isfinite().all() for each in torch.autograd.grad(samples.sum(), (input, grid)))


def test_empty_batches_and_grids(rand):
    for input, grid in ((rand(0, 2, 3, 4), rand(0, 5, 6, 2)), (rand(1, 2, 3, 4), rand(1, 0, 6, 2))):
        samples, of_input, of_grid = with_gradients(ours.grid_sample, input, grid)
        assert samples.shape == (len(input), 2, *grid.shape[1:3]) and not of_input.any() and of_grid.shape == grid.shape


@each_operator
def test_a_cuda_graph_replays_both_passes(gpu, name):
    def rand(*shape, reach=1.0, dtype):
        return torch.randn(shape, device="cuda", dtype=dtype) * reach

    function, *tensors = operators(rand, 3, "bspline3", dtype=torch.float32)[name]
    with_gradients(function, *tensors)
    with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
        found = with_gradients(function, *tensors)
    for tensor in tensors:
        tensor *= 0.9
    graph.replay()
    assert all(map(torch.equal, found, with_gradients(function, *tensors)))


@pytest.mark.parametrize(
    "call, error, words",
    [
        (
            lambda x, g: ours.grid_sample(x, g[..., :1]),
            ValueError,
            r"grid has the shape \(1, 5, 6, 1\).*\(1, \*, \*, 2\)",
        ),
        (lambda x, g: ours.grid_sample(x[0], g), ValueError, "input has the shape"),
        (lambda x, g: ours.grid_sample(x, g.long()), TypeError, "int64"),
        (lambda x, g: ours.grid_sample(x.numpy(), g), TypeError, "input is a ndarray"),
        (lambda x, g: ours.grid_sample(x, g.to("meta")), ValueError, "grid on meta"),
        (lambda x, g: ours.grid_sample(x, g, "trilinear"), ValueError, "bspline5"),
        (lambda x, g: ours.grid_sample(x, g, padding_mode="edge"), ValueError, "padding_mode"),
        (lambda x, g: ours.grid_sample(x[:, :, :0], g), ValueError, "empty"),
        (lambda x, g: ours.grid_sample(x.byte(), g, "label", fill=-1), ValueError, "-1"),
        (lambda x, g: ours.affine_sample(x, torch.eye(3)[None]), ValueError, r"theta.*\(1, 2, 3\)"),
        (lambda x, g: ours.affine_sample(x, torch.eye(2, 3)[None], (4, 4, 4)), ValueError, "size"),
        (lambda x, g: ours.warp(x, g), ValueError, "displacement has the shape"),
        (lambda x, g: ours.splat(x, g, (3, 4)), ValueError, "grid has the shape"),
    ],
)
def test_wrong_arguments_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call(torch.ones(1, 2, 3, 4), torch.zeros(1, 5, 6, 2))


def test_resizing_takes_tensors(rand):
    scores = rand(4, 5, 6, 7).requires_grad_()
    theirs = with_gradients(lambda x: F.interpolate(x[None], (10, 4, 9), mode="trilinear")[0], scores)
    assert_agree(with_gradients(lambda x: texspan.resize(x, (10, 4, 9)), scores), theirs)
    labels = texspan.resize_argmax(scores, (10, 4, 9))
    assert torch.equal(labels, theirs[0].argmax(0))
    masks = F.interpolate(F.one_hot(labels).movedim(-1, 0)[None].float(), scale_factor=2, mode="trilinear")
    assert torch.equal(texspan.resize_labels(labels, (20, 8, 18)), masks[0].argmax(0))
