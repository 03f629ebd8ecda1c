"""texspan.torch. Each function is called with its arguments by position, and by name."""

import sys

import texspan

try:
    import torch
except ImportError:
    print("skipped: needs PyTorch")
    sys.exit(77)

from texspan.torch import affine_sample, grid_sample, splat, warp

F = torch.nn.functional
close = torch.testing.assert_close
torch.manual_seed(0)
image = torch.rand(2, 3, 5, 7, dtype=torch.float64, requires_grad=True)
grid = (3 * torch.rand(2, 3, 9, 2, dtype=torch.float64) - 1.5).requires_grad_()
theta = torch.randn(2, 2, 3, dtype=torch.float64, requires_grad=True)
line = torch.tensor([[[[2.0, 4.0, 8.0]]]])


def close_with_gradients(found, expected, *inputs):
    close(found, expected)
    weights = torch.rand_like(expected)
    close(torch.autograd.grad(found, inputs, weights), torch.autograd.grad(expected, inputs, weights))


def along_x(distance):
    return torch.tensor([0.0, distance]).reshape(1, 2, 1, 1).expand(1, 2, 1, 3)


def grids():
    close(texspan.torch.grid_sample(image, grid), F.grid_sample(image, grid, align_corners=False))
    for mode in ("bilinear", "nearest", "bicubic"):
        for padding in ("zeros", "border", "reflection"):
            how = (mode, padding, True)
            close_with_gradients(grid_sample(image, grid, *how), F.grid_sample(image, grid, *how), image, grid)
    found = grid_sample(input=image, grid=grid, mode="bilinear", padding_mode="zeros", align_corners=False, fill=5)
    close(found, F.grid_sample(image - 5, grid, align_corners=False) + 5)


def matrices():
    close(affine_sample(image, theta), grid_sample(image, F.affine_grid(theta, image.shape, False)))
    places = F.affine_grid(theta, (2, 3, 3, 9), True)
    expected = F.grid_sample(image, places, "bicubic", "border", True)
    close_with_gradients(affine_sample(image, theta, (3, 9), "bicubic", "border", True), expected, image, theta)
    how = dict(mode="bilinear", padding_mode="zeros", align_corners=True)
    found = affine_sample(input=image, theta=theta, size=(2, 3, 3, 9), **how, fill=5)
    close(found, F.grid_sample(image - 5, places, **how) + 5)


def displacements():
    assert warp(line, along_x(0.5)).flatten().tolist() == [3, 6, 4]
    for mode in ("bspline2", "bspline3", "bspline4", "bspline5"):
        close(warp(line, along_x(1), mode, "wrap"), line.roll(-1))
    labels = warp(input=line.long(), displacement=along_x(0.75), mode="label", padding_mode="zeros", fill=9)
    assert labels.dtype == torch.int64 and labels.flatten().tolist() == [4, 8, 9]


def adjoints():
    values = torch.rand(2, 3, 3, 9, dtype=torch.float64)
    how = dict(mode="bicubic", padding_mode="reflection", align_corners=True)
    (expected,) = torch.autograd.grad(F.grid_sample(image, grid, **how), image, values)
    close(splat(values, grid, (5, 7), *how.values()), expected)
    close(splat(values=values, grid=grid, size=image.shape, **how), expected)
    (expected,) = torch.autograd.grad(F.grid_sample(image, grid, align_corners=False), image, values)
    close(splat(values, grid, (5, 7)), expected)


def tensors_elsewhere():
    close_with_gradients(texspan.resize(image, (9, 11)), F.interpolate(image, (9, 11), mode="bilinear"), image)
    close(texspan.ndimage.shift(line, (0, 0, 0, 1), order=1, mode="grid-wrap"), line.roll(1))


for part in (grids, matrices, displacements, adjoints, tensors_elsewhere):
    part()
