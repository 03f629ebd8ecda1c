"""Registers a head MRI to a moved and warped copy of itself: first an affine map, then a displacement field.

It checks both against the truth, prints a hash of the result, which is the same in every run, and leaves a picture.
"""

import argparse
import hashlib
from collections.abc import Callable

import nibabel
import texspan
import torch
from PIL import Image
from texspan.torch import affine_sample, grid_sample
from torch import Tensor
from torch.nn import functional

TRUE_THETA = [[1.03, 0.09, -0.03, 0.04], [-0.08, 0.97, 0.05, -0.03], [0.02, -0.06, 1.02, 0.05]]


def identity_grid(volume: Tensor) -> Tensor:
    centers = [((2 * torch.arange(length) + 1) / length - 1).to(volume) for length in volume.shape[2:]]
    return torch.stack(torch.meshgrid(centers, indexing="ij")[::-1], -1)[None]


def through(theta: Tensor, places: Tensor) -> Tensor:
    """Without a matrix product, which is not deterministic on every GPU."""
    return (places[..., None, :] * theta[0, :, :3]).sum(-1) + theta[0, :, 3]


def descend(parameter: Tensor, loss: Callable[[], Tensor], first_rate: float, last_rate: float, steps: int) -> None:
    optimizer = torch.optim.Adam([parameter], first_rate, eps=1e-12)
    for step in range(steps):
        optimizer.param_groups[0]["lr"] = first_rate * (last_rate / first_rate) ** (step / steps)
        optimizer.zero_grad()
        loss().backward()
        optimizer.step()


def shrunk(volume: Tensor, factor: int) -> Tensor:
    return texspan.resize(volume, [length // factor for length in volume.shape[2:]], antialias=True)


def fit_affine(head: Tensor, target: Tensor) -> Tensor:
    """Absolute differences let the swelling, which is small, go unheeded."""
    theta = torch.eye(3, 4).to(head)[None].requires_grad_()
    coarse, goal = shrunk(head, len(head[0, 0]) // 20), shrunk(target, len(head[0, 0]) // 20)
    descend(theta, lambda: (affine_sample(coarse, theta) - goal).abs().mean(), 1e-2, 1e-3, 100)
    descend(theta, lambda: (affine_sample(head, theta) - target).abs().mean(), 1e-3, 1e-5, 100)
    return theta.detach()


def fit_field(head: Tensor, target: Tensor, theta: Tensor) -> Tensor:
    """A linear spline on 20 x 20 x 20 knots. Points pass through it and the affine map, and are sampled once."""
    knots, places = head.new_zeros(1, 3, 20, 20, 20).requires_grad_(), identity_grid(head)

    def field() -> Tensor:
        return texspan.resize(knots, head.shape[2:]).movedim(1, -1)

    def loss() -> Tensor:
        mismatch = grid_sample(head, through(theta, places + field())) - target
        return mismatch.square().mean() + 0.02 * sum(knots.diff(dim=axis).square().mean() for axis in (2, 3, 4))

    descend(knots, loss, 1e-2, 1e-3, 60)
    return field().detach()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("head", nargs="?", default="/usr/share/mricron/templates/ch2.nii.gz")
    parser.add_argument("--picture", default="registration.png")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    options = parser.parse_args()
    torch.use_deterministic_algorithms(True)

    head = torch.tensor(nibabel.load(options.head).get_fdata(dtype="float32").T, device=options.device)[None, None]
    head = shrunk(head / head.max(), 1 if head.is_cuda else 4)
    truth = torch.tensor([TRUE_THETA]).to(head)
    places = identity_grid(head)
    swelling = torch.exp(-(places - 0.15).square().sum(-1, True) / 0.04) * torch.tensor([0.06, -0.05, 0.04]).to(head)
    target = functional.grid_sample(head, through(truth, places + swelling), align_corners=False)

    theta = fit_affine(head, target)
    field = fit_field(head, target, theta)

    # A difference of affine maps is largest at a corner.
    affine_error = float(((theta - truth)[0].abs().sum(1).flip(0).cpu() * torch.tensor(head.shape[2:]) / 2).norm())
    within = swelling.norm(dim=-1) > swelling.norm(dim=-1).max() / 10
    field_error = float((field - swelling).norm(dim=-1)[within].mean() / swelling.norm(dim=-1)[within].mean())
    print(f"the affine map is off by at most {affine_error:.2g} voxels, and the swelling by {field_error:.0%}")
    print("hash", hashlib.sha256(theta.cpu().numpy().tobytes() + field.cpu().numpy().tobytes()).hexdigest())

    # The target, and how far from it the head is at first, after the affine map, and after the field.
    stages = head, affine_sample(head, theta), grid_sample(head, through(theta, places + field))
    panes = [target, *(3 * (each - target).abs() for each in stages)]
    row = torch.cat([pane[0, 0, int(0.57 * len(pane[0, 0]))].flip(0) for pane in panes], 1)
    Image.fromarray((row.clamp(0, 1) * 255).byte().cpu().numpy()).save(options.picture)
    if not (affine_error < 0.05 and field_error < 0.3):
        raise SystemExit("the registration missed the truth")


if __name__ == "__main__":
    main()
