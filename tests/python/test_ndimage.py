"""texspan.ndimage against SciPy, beyond SciPy's own tests."""

import inspect
import itertools

import numpy as np
import pytest
import scipy.ndimage as theirs
from cases import MODES, all_calls, assert_same_bits, noise
from texspan import ndimage


def both(name, values, **arguments):
    return getattr(ndimage, name)(values, **arguments), getattr(theirs, name)(values, **arguments)


@pytest.mark.parametrize("name", ndimage.__all__)
def test_signatures_start_with_scipys(name):
    ours, scipys = (inspect.signature(getattr(module, name)).parameters.values() for module in (ndimage, theirs))
    described = [[(each.name, each.kind, each.default) for each in parameters] for parameters in (ours, scipys)]
    assert described[0][: len(scipys)] == described[1]
    assert all(kind == inspect.Parameter.KEYWORD_ONLY for _, kind, _ in described[0][len(scipys) :])


@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("mode", MODES)
def test_values_agree_with_scipy(order, mode):
    random = np.random.default_rng(order)
    cases = [*itertools.product([(29,), (23, 19), (11, 9, 13)], "fdD"), *[((191, 183), "f")] * (order in (1, 3))]
    for (shape, dtype), prefilter in itertools.product(cases, (True, False)):
        values = noise(shape, dtype)
        # SciPy cuts its prefilter's boundary short in these modes.
        is_rough = order > 1 and prefilter and mode in ("nearest", "grid-constant", "reflect")
        tolerance = 1e-2 if is_rough else 5e-4 if dtype == "f" else 1e-10
        for name, arguments in all_calls(random, shape):
            cval = 7 - 2j if dtype == "D" else 7
            options = {"order": order, "mode": mode, "cval": cval, "prefilter": prefilter}
            found = getattr(ndimage, name)(values, **arguments, **options)
            if name == "zoom" and mode in ("constant", "wrap"):
                options["mode"] = "mirror"
            expected = getattr(theirs, name)(values, **arguments, **options)
            assert found.dtype == expected.dtype
            np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, err_msg=f"{name} {shape} {options}")


@pytest.mark.parametrize("shape", [(5, 6, 4, 7), (3, 4, 2, 5, 3), (2, 3, 2, 3, 2, 3, 2)])
@pytest.mark.parametrize("mode", ["constant", "mirror", "grid-wrap"])
def test_any_rank_works_where_three_axes_mix(shape, mode):
    random = np.random.default_rng(1)
    for order, prefilter in itertools.product((0, 1, 2) if len(shape) < 7 else (0, 1), (True, False)):
        for name, arguments in all_calls(random, shape):
            found, expected = both(name, noise(shape, "d"), **arguments, order=order, mode=mode, prefilter=prefilter)
            np.testing.assert_allclose(found, expected, rtol=0, atol=1e-10, err_msg=name)


@pytest.mark.parametrize(
    ("matrix", "shape"),
    [
        (np.eye(4)[[2, 0, 3, 1]], (6, 7, 5, 4)),
        (np.zeros((4, 5)), (2, 3, 2, 3)),
        ([[0.5, 0], [0.3, 0], [0, 1], [0, 0]], (9, 4)),
        ([[0, 0, 0, 0.5, 0, 0], [0] * 6, [0] * 6, [0] * 6], (2, 3, 2, 4, 2, 3)),
    ],
)
def test_axes_can_be_exchanged_dropped_and_added(matrix, shape):
    arguments = {"matrix": matrix, "offset": [0, 0, 0, 1.25], "output_shape": shape, "order": 2, "mode": "mirror"}
    np.testing.assert_allclose(*both("affine_transform", noise((5, 6, 4, 7), "d"), **arguments), rtol=0, atol=1e-10)


@pytest.mark.parametrize("mode", MODES)
def test_order_0_picks_scipys_sample_on_ties(mode):
    random = np.random.default_rng(2)
    labels = np.arange(1, 1 + 9 * 11 * 13, dtype=np.uint16).reshape(9, 11, 13)
    calls = [("rotate", {"angle": angle}) for angle in (30, 45, 60, 90, 135, -45)]
    for _ in range(20):
        offset = random.integers(-90, 90, 3) / 10
        calls.append(("affine_transform", {"matrix": random.integers(-9, 10, (3, 3)) / 10, "offset": offset}))
        calls.append(("affine_transform", {"matrix": random.integers(1, 20, 3) / 10, "offset": offset}))
        calls.append(("shift", {"shift": random.integers(-60, 60, 3) / 2}))
        calls.append(("map_coordinates", {"coordinates": (halves := random.integers(-60, 60, (3, 200)) / 2)}))
        calls.append(("map_coordinates", {"coordinates": np.nextafter(halves, random.choice([-99, 99], (3, 200)))}))
        if mode not in ("constant", "wrap"):
            calls.append(("zoom", {"zoom": random.integers(2, 30, 3) / 10, "grid_mode": random.random() < 0.5}))
    for name, arguments in calls:
        assert_same_bits(*both(name, labels, **arguments, order=0, mode=mode), (name, arguments))


@pytest.mark.parametrize("source", "?bBhHiIlLfd")
def test_every_type_becomes_every_other(source):
    values = noise((9, 11), source) if source != "?" else noise((9, 11)) > 30
    for output, order, cval in itertools.product("bBhHiIlLfd", (0, 1, 3), (0, -300.25, 1e6)):
        arguments = {"shift": (1.23, -0.41), "output": output, "order": order, "mode": "grid-constant", "cval": cval}
        # SciPy's spline would first make cval the input's type.
        found, expected = ndimage.shift(values, **arguments), theirs.shift(values.astype(float), **arguments)
        assert found.dtype == expected.dtype
        rounding = 1 if found.dtype.kind != "f" else 1e-3
        np.testing.assert_allclose(found.astype(float), expected, rtol=0, atol=rounding + abs(cval) * 1e-6)


def test_masks_stay_masks():
    mask = noise((9, 11)) > 30
    assert_same_bits(*both("rotate", mask, angle=20, order=0, cval=1))
    assert_same_bits(ndimage.shift(mask, (1, -2), order=3), theirs.shift(mask, (1, -2), order=0))
    blended = ndimage.shift(mask, 0.5, order=1, cval=9)
    assert_same_bits(blended.view(np.uint8), (theirs.shift(mask, 0.5, float, order=1, cval=9) >= 1).view(np.uint8))


def test_64_bit_labels_are_moved_unchanged():
    labels = np.arange(12).reshape(3, 4) + (2**62 + 1)
    assert_same_bits(ndimage.rotate(labels, 90, order=0), np.rot90(labels))


def test_the_last_sample_of_a_zoom_is_the_last_voxel():
    assert ndimage.zoom(np.ones(8), 26 / 8, order=1).tolist() == [1] * 26


@pytest.mark.parametrize("mode", MODES)
def test_spline_filters_agree_with_scipy(mode):
    tolerance = 1e-6 if mode in ("reflect", "nearest") else 1e-9
    for order, shape in itertools.product(range(2, 6), [(25,), (23, 1, 27)] + [(3, 4, 5, 2, 3)] * (tolerance < 1e-6)):
        values = noise(shape, "F")
        arguments = {"order": order, "mode": mode, "output": complex}
        np.testing.assert_allclose(*both("spline_filter", values, **arguments), rtol=1e-9, atol=tolerance)
        for axis in range(-1, len(shape) - 1):
            np.testing.assert_allclose(*both("spline_filter1d", values, axis=axis, **arguments), atol=tolerance)


@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("mode", MODES)
def test_nan_spreads_no_further_than_in_scipy(order, mode):
    values = noise((16, 7, 9))
    values[3, 4, 5] = np.nan
    for (name, arguments), cval in itertools.product(all_calls(np.random.default_rng(3), values.shape), (0, np.nan)):
        if mode == "grid-constant" and order > 1 and "offset" in arguments:
            arguments["offset"] = 0  # 12 voxels outside, SciPy cuts its spline off
        found, expected = both(name, values, **arguments, order=order, mode=mode, cval=cval)
        assert not (np.isnan(found) & ~np.isnan(expected)).any(), name
    assert np.isnan(ndimage.shift(values, 0.25, order=order, mode=mode)[3, 4, 5])


def test_places_that_are_not_finite_get_cval():
    found = ndimage.map_coordinates(np.ones(5), [[np.nan, np.inf, -np.inf, 1e300, 2]], mode="mirror", cval=-1)
    np.testing.assert_allclose(found, [-1, -1, -1, 1, 1])
    assert ndimage.shift(np.ones(3, "f"), np.nan, cval=-1).tolist() == [-1] * 3


def test_an_axis_can_have_millions_of_samples():
    signal = noise(2**21 + 5)
    np.testing.assert_allclose(*both("zoom", signal, zoom=0.37, order=1, mode="mirror"), rtol=0, atol=1e-4)


def layouts(values, folder):
    yield np.asfortranarray(values)
    yield np.flip(np.flip(values).copy())
    yield np.repeat(values, 2, axis=-1)[..., ::2]
    yield values.astype(values.dtype.newbyteorder())
    unaligned = np.zeros(values.nbytes + 1, np.uint8)[1:].view(values.dtype).reshape(values.shape)
    unaligned[...] = values
    yield unaligned
    np.save(folder / "values.npy", values)
    yield np.load(folder / "values.npy", mmap_mode="r+")


@pytest.mark.parametrize("dtype", "fHD")
@pytest.mark.parametrize("order", [0, 1, 3])
def test_layout_changes_no_bit(dtype, order, device, tmp_path):
    values = noise((17, 7, 9), dtype)
    for name, arguments in all_calls(np.random.default_rng(4), values.shape):
        function = getattr(ndimage, name)
        expected = function(values, **arguments, order=order)
        for laid_out in layouts(values, tmp_path):
            laid_out.flags.writeable = False
            assert_same_bits(function(laid_out, **arguments, order=order, device=device), expected, name)
        for output in layouts(np.zeros_like(expected), tmp_path):
            assert function(values, **arguments, order=order, output=output, device=device) is output
            np.testing.assert_array_equal(output, expected)


@pytest.mark.parametrize("order", [1, 3])
def test_the_output_can_be_the_input(order, device):
    for dtype in "fF":
        values = noise((9, 11), dtype)
        expected = ndimage.rotate(values, 30, reshape=False, order=order)
        ndimage.rotate(values, 30, reshape=False, order=order, output=values, device=device)
        assert_same_bits(values, expected)
    expected = ndimage.spline_filter(values, output=values.dtype)
    assert_same_bits(ndimage.spline_filter(values, output=values, device=device), expected)


def test_empty_arrays_give_empty_results(device):
    assert ndimage.zoom(np.zeros((0, 3)), 2, device=device).shape == (0, 6)
    assert ndimage.zoom(np.zeros((2, 3)), 0, device=device).shape == (0, 0)
    assert ndimage.map_coordinates(np.zeros(3), np.zeros((1, 0)), device=device).shape == (0,)
    assert ndimage.spline_filter(np.zeros((3, 0)), device=device).shape == (3, 0)


def test_a_broadcast_array_that_no_memory_could_copy_is_refused():
    endless = np.broadcast_to(np.uint8(1), (2**21, 2**20, 2**20))
    with pytest.raises(MemoryError):
        ndimage.affine_transform(endless, [1, 1, 1], 0.5, (2, 2, 2), float)


class OnlyDlpack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


def test_any_dlpack_array_is_read():
    values = noise((9, 11))[::2].T
    assert_same_bits(ndimage.zoom(OnlyDlpack(values), OnlyDlpack(np.array([2, 3]))), ndimage.zoom(values, [2, 3]))


IMAGE = np.zeros((3, 4), np.float32)
FROZEN = np.broadcast_to(np.float32(0), (3, 4))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: ndimage.shift(IMAGE, [1, 2, 3]), ValueError, r"shift has the shape \(3,\), and the input 2 axes"),
        (lambda: ndimage.shift(IMAGE, "far"), TypeError, "shift is <U3"),
        (lambda: ndimage.shift(IMAGE, 1, order=6), ValueError, "order is 6"),
        (lambda: ndimage.shift(IMAGE, 1, order=1.5), TypeError, "order is 1.5"),
        (lambda: ndimage.shift(IMAGE, 1, mode="edge"), ValueError, "mode is 'edge'"),
        (lambda: ndimage.shift(IMAGE, 1, cval=1j), TypeError, "cval is 1j"),
        (lambda: ndimage.shift(IMAGE, 1, output=IMAGE.T), ValueError, r"it is \(4, 3\), and must be \(3, 4\)"),
        (lambda: ndimage.shift(IMAGE, 1, output=FROZEN), ValueError, "output is read-only"),
        (lambda: ndimage.shift(IMAGE, 1, output=[]), TypeError, "output is a list"),
        (lambda: ndimage.shift(IMAGE, 1, output=complex), TypeError, "output is complex128"),
        (lambda: ndimage.shift(IMAGE, 1, device="gpu"), ValueError, "device is 'gpu'"),
        (lambda: ndimage.shift(IMAGE, 1, memory="much"), ValueError, "memory is 'much'"),
        (lambda: ndimage.shift(IMAGE, 1, memory=10), ValueError, r"memory is 10 bytes, .* needs \d+"),
        (lambda: ndimage.shift(IMAGE, 1, output=IMAGE[::-1], memory="1M"), ValueError, "output overlaps the input"),
        (lambda: ndimage.shift(IMAGE.astype(object), 1), TypeError, "input is object"),
        (lambda: ndimage.shift(IMAGE.astype(np.longdouble), 1), TypeError, "input is float128"),
        (lambda: ndimage.shift(1.0, 1), ValueError, "rank must be > 0"),
        (lambda: ndimage.zoom(IMAGE, -1), ValueError, r"zoom is \[-1.0, -1.0\]"),
        (lambda: ndimage.zoom(IMAGE, np.nan), ValueError, "zoom is .nan"),
        (lambda: ndimage.rotate(IMAGE, np.inf), ValueError, "angle is inf"),
        (lambda: ndimage.rotate(IMAGE, 1, axes=(0, -2)), ValueError, "one axis twice"),
        (lambda: ndimage.affine_transform(IMAGE, np.eye(4)), ValueError, r"matrix is \(4, 4\), and the input \(3, 4\)"),
        (lambda: ndimage.affine_transform(IMAGE, [1, 1], output_shape=[2]), ValueError, "number of columns"),
        (lambda: ndimage.affine_transform(IMAGE, [1, 1], output_shape=[2, -1]), ValueError, r"is \(2, -1\)"),
        (lambda: ndimage.affine_transform(IMAGE[:0], [1, 1], output_shape=[2, 1]), ValueError, "input is empty"),
        (lambda: ndimage.affine_transform(np.ones([2] * 4), np.ones((4, 4))), ValueError, "at most three axes"),
        (lambda: ndimage.map_coordinates(np.ones([2] * 4), np.ones((4, 1))), ValueError, "at most three axes"),
        (lambda: ndimage.map_coordinates(IMAGE, np.ones((5, 2))), ValueError, r"coordinates is \(5, 2\)"),
        (lambda: ndimage.map_coordinates(IMAGE, np.ones((2, 2), "D")), TypeError, "coordinates is complex128"),
    ],
)
def test_a_mistake_is_named_and_is_scipys_error_too(call, error, words):
    with pytest.raises(error, match=words) as caught:
        call()
    assert isinstance(caught.value, RuntimeError) or "three axes" in words
