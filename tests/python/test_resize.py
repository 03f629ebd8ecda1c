"""resize against scikit-image, and the label functions against one resized mask a label."""

import itertools
import tracemalloc

import numpy as np
import pytest
import texspan

transform = pytest.importorskip("skimage.transform")
SHAPES = [((19,), (47,)), ((30, 17), (11, 40)), ((14, 21, 33), (29, 8, 70)), ((1, 49, 6), (3, 98, 1))]


def noise(shape, dtype="float32"):
    return np.random.default_rng(2).uniform(0, 100, shape).astype(dtype)


def theirs(x, shape, order=1, antialias=False):
    return transform.resize(x, shape, order, "edge", clip=False, preserve_range=True, anti_aliasing=antialias)


def assert_close(found, expected):
    assert found.shape == expected.shape
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * np.ptp(expected))


@pytest.mark.parametrize("old, new", SHAPES, ids=str)
@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_resize_agrees_with_scikit_image(device, old, new, order, antialias, dtype):
    x = noise(old, dtype)
    found = texspan.resize(x, new, order, antialias, device=device)
    assert found.dtype == dtype
    assert_close(found, theirs(x, new, order, antialias))


def test_order_zero_settles_ties_as_scikit_image_does():
    for old, new in itertools.product(range(2, 100, 4), range(1, 100, 3)):
        x = np.arange(2.0 * old).reshape(2, old)
        assert np.array_equal(texspan.resize(x, (2, new), (1, 0)), theirs(x, (2, new), 0)), (old, new)


@pytest.mark.parametrize("orders", [(0, 3, 3), (1, 5, 0), (3, 1, 2)], ids=str)
def test_each_axis_may_have_its_own_order(device, orders):
    x, shape = noise((2, 14, 21, 33)), (29, 8, 70)
    expected = x.astype("float64")
    for axis, (length, order) in enumerate(zip(shape, orders, strict=True), 1):
        expected = np.apply_along_axis(theirs, axis, expected, (length,), order)
    assert_close(texspan.resize(x, shape, orders, device=device), expected)


@pytest.mark.parametrize("antialias", [False, True])
def test_channels_may_be_last_and_types_any(device, antialias):
    for dtype, becomes in (("uint8", "float32"), (">i2", "float32"), ("int64", "float64"), ("bool", "float32")):
        x = (noise((9, 12, 14, 3)) // 40).astype(dtype)
        found = texspan.resize(x, (5, 20, 6, 3), 1, antialias, device=device)
        assert found.dtype == becomes
        assert_close(found, theirs(x.astype("float64"), (5, 20, 6, 3), 1, antialias))
    x = noise((12, 14)) + 1j * noise((14, 12)).T
    found = texspan.resize(x, (5, 20), 3, antialias, device=device)
    assert_close(found.imag, theirs(x.imag, (5, 20), 3, antialias))
    assert texspan.resize(np.array([2**62 + 1]), (2,), 0).tolist() == [2**62 + 1] * 2


@pytest.mark.parametrize("old, new", SHAPES, ids=str)
@pytest.mark.parametrize("dtype", ["float16", "float32", "float64", "uint8"])
def test_argmax_picks_the_highest_resized_score(device, old, new, dtype):
    scores = noise((7, *old), dtype)
    resized = np.stack([theirs(each.astype("float64"), new) for each in scores])
    found = texspan.resize_argmax(scores, new, device=device)
    assert found.dtype == "int64" and (found == resized.argmax(0)).mean() > 0.98
    np.testing.assert_allclose(np.take_along_axis(resized, found[None], 0)[0], resized.max(0), atol=1e-4)


@pytest.mark.parametrize("memory", [None, "40K", 600])
def test_argmax_has_the_bits_of_resize_in_any_bricks(device, memory):
    scores, shape = (noise((14, 9, 10, 5)) // 30).transpose(3, 0, 1, 2), (9, 20, 67)
    scores[0, 2:4], scores[3, 6, 3, 3], scores[2, 6, 3:5, 3], scores[:, 11:] = -np.inf, np.nan, np.nan, -np.inf
    found = texspan.resize_argmax(scores, shape, dtype="uint8", device=device, memory=memory)
    assert found.dtype == "uint8" and np.array_equal(found, texspan.resize(scores, shape).argmax(0))


def test_argmax_stores_no_scores():
    scores = noise((25, 24, 24, 24))
    tracemalloc.start()
    labels = texspan.resize_argmax(scores, (96, 96, 96), dtype="uint8")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak - labels.nbytes < 1 << 20


@pytest.mark.parametrize(
    "names",
    [
        np.array([0, 3, 200, 255], "uint8"),
        np.array([-300, -1, 0, 5], "int16"),
        np.array([-2.5, -1, 0, 7], "float32"),
        np.array([0, 2**63, 2**64 - 2, 2**64 - 1], "uint64"),
        np.array([False, True]),
    ],
    ids=lambda names: names.dtype.name,
)
@pytest.mark.parametrize("new", [(12, 5, 18), (3, 20, 36), (13, 7, 25)], ids=str)
def test_labels_agree_with_one_mask_a_label(device, names, new):
    classes = np.random.default_rng(4).integers(0, len(names), (2, 6, 10, 9))
    found = texspan.resize_labels(names[classes], new, device=device)
    assert found.dtype == names.dtype
    for each, item in zip(found, classes, strict=True):
        weights = np.stack([theirs((item == k) * 1.0, new) for k in range(len(names))])
        won = np.searchsorted(names, each)
        np.testing.assert_allclose(np.take_along_axis(weights, won[None], 0)[0], weights.max(0), atol=1e-6)
        # Only halves and quarters give the masks' own sums exact ties.
        assert new == (13, 7, 25) or np.array_equal(won, weights.argmax(0))


def test_both_zeros_are_one_label():
    assert texspan.resize_labels(np.array([[-0.0, 0.0], [-1, 5]]), (1, 1)).item() == 0


def test_an_atlas_gains_no_label(head):
    atlas = np.asarray(pytest.importorskip("nibabel").load(head.with_name("aal.nii.gz")).dataobj)
    found = texspan.resize_labels(atlas * np.uint8(2), (100, 250, 130))
    assert np.array_equal(np.unique(found), 2 * np.unique(atlas))


@pytest.mark.parametrize(
    "call, error, words",
    [
        (lambda x: texspan.resize(x, (2,) * 5), ValueError, "last axes"),
        (lambda x: texspan.resize(x, (2.5,)), TypeError, "shape"),
        (lambda x: texspan.resize(x, (2, 2), (1, 1, 1)), ValueError, "each of 2 axes"),
        (lambda x: texspan.resize(x, (2, 2), 6), ValueError, "order is 6"),
        (lambda x: texspan.resize(x[:, :0], (3, 2, 2)), ValueError, "empty"),
        (lambda x: texspan.resize_labels(x, (7,) * 4), ValueError, "4 axes change"),
        (lambda x: texspan.resize_labels(x * 1j, (7,)), TypeError, "complex"),
        (lambda x: texspan.resize_argmax(x[0, 0, 0], (7,)), ValueError, "classes"),
        (lambda x: texspan.resize_argmax(x, (7,), dtype="float32"), TypeError, "integer"),
        (lambda x: texspan.resize_argmax(x.reshape(-1, 1), (7,), dtype="uint8"), ValueError, "0 to 359"),
        (lambda x: texspan.resize_argmax(x, (7,), memory=8), ValueError, "least brick"),
        (lambda x: texspan.resize_argmax(x[:, 0, 0], (2**21 + 1,)), ValueError, "limit"),
    ],
)
def test_wrong_arguments_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call(noise((3, 4, 5, 6)))
