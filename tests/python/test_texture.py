import itertools

import numpy as np
import pytest
import texspan as ts
from cases import assert_same_bits, noise
from scipy import ndimage

FILTERS = ["nearest", "linear", "quadratic", "cubic", "quartic", "quintic"]
SCIPY_MODES = {"clamp": "nearest", "wrap": "grid-wrap", "mirror": "reflect", "border": "grid-constant"}


def points_in(shape, leading=(5, 7)):
    return np.random.default_rng(1).uniform(-2, np.array(shape) + 1, (*leading, len(shape)))


def expected_at(values, points, order, address="clamp"):
    coordinates = np.moveaxis(points, -1, 0)
    return ndimage.map_coordinates(values, coordinates, float, order=order, mode=SCIPY_MODES[address], cval=5)


@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("address", SCIPY_MODES)
def test_samples_and_gradients_are_those_of_scipys_spline(order, address, device):
    for shape, dtype in itertools.product([(19,), (17, 21), (15, 17, 19)], "fBd"):
        values, points = noise(shape, dtype), points_in(shape)
        field = ts.Texture(values, filter=FILTERS[order], address=address, border=5, device=device)
        np.testing.assert_allclose(field.sample(points), expected_at(values, points, order, address), atol=3e-3)
        slopes = [
            (expected_at(values, points + step, order, address) - expected_at(values, points - step, order, address))
            for step in 1e-6 * np.eye(len(shape))
        ]
        np.testing.assert_allclose(field.gradient(points), np.stack(slopes, -1) / 2e-6, atol=5e-3)
        twin = ts.Texture(values, filter=FILTERS[order], address=address, border=5, device="cpu")
        assert_same_bits(field.gradient(points), twin.gradient(points))


@pytest.mark.parametrize("leading", [(), (4,), (2, 3, 2, 5)])
def test_layers_and_channels_are_never_blended(leading, device):
    values, points = noise((3, 17, 19, 2), "d"), points_in((17, 19), leading)
    field = ts.Texture(values, filter="cubic", address="wrap", layered=True, channels=True, device=device)
    samples, slopes = field.sample(points), field.gradient(points)
    assert (samples.shape, slopes.shape) == ((3, *leading, 2), (3, *leading, 2, 2))
    for layer, channel in itertools.product(range(3), range(2)):
        plane = values[layer, ..., channel]
        np.testing.assert_allclose(samples[layer, ..., channel], expected_at(plane, points[None], 3, "wrap")[0])
        alone = ts.Texture(plane, filter="cubic", address="wrap", device=device)
        assert_same_bits(slopes[layer, ..., channel, :], alone.gradient(points))
        assert_same_bits(field.sample(points, layer), samples[layer])


def test_a_texture_holds_a_copy_that_update_changes(device):
    values, points = noise((15, 17, 19)), points_in((15, 17, 19))
    field = ts.Texture(values, filter="cubic", address="wrap", device=device)
    kept = values.copy()
    values[2:5, 3:4, 10:] = part = noise((3, 1, 9), seed=2)
    assert_same_bits(field.numpy(), kept)
    field.update(part, origin=(2, 3, 10))
    assert_same_bits(field.numpy(), values)
    np.testing.assert_allclose(field.sample(points), expected_at(values, points, 3, "wrap"), atol=1e-3)
    field.update(kept)
    assert_same_bits(field.numpy(), kept)
    assert (field.shape, field.dtype, field.device.split(":")[0]) == ((15, 17, 19), np.float32, device)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda _: ts.Texture(np.ones([2] * 4)), ValueError, r"data has the shape \(2, 2, 2, 2\)"),
        (lambda _: ts.Texture(np.ones((2, 0))), ValueError, r"data has the shape \(2, 0\)"),
        (lambda _: ts.Texture(np.ones(3), layered=True), ValueError, "layered=True"),
        (lambda _: ts.Texture(np.ones(3, "D")), TypeError, "data is complex128"),
        (lambda _: ts.Texture(np.ones(3), filter="smooth"), ValueError, "filter is 'smooth'"),
        (lambda _: ts.Texture(np.ones(3), address="wrap", normalized=False), ValueError, "normalized is False"),
        (lambda field: field.sample(np.ones((2, 3))), ValueError, r"points is \(2, 3\).* must be 2"),
        (lambda field: field.sample([1, 1], layer=0), ValueError, "layer is 0, and the texture has 0 layers"),
        (lambda field: field.update(np.ones((3, 4))), TypeError, "data is float64, and the texture float32"),
        (lambda field: field.update(np.ones((4, 3), "f")), ValueError, r"\(4, 3\), and the texture \(3, 4\)"),
        (lambda field: field.update(np.ones((2, 2), "f"), (2, 0)), ValueError, r"origin \(2, 0\) does not lie in"),
        (lambda field: field.handle, ValueError, "on the cpu"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(call, error, words):
    field = ts.Texture(np.zeros((3, 4), "f"), device="cpu")
    with pytest.raises(error, match=words):
        call(field)
    assert not field.numpy().any()
