"""Seeded calls of the interpolation functions."""

import numpy as np

MODES = ["constant", "grid-constant", "nearest", "reflect", "mirror", "grid-wrap", "wrap"]


def noise(shape, dtype=np.float32, seed=0):
    """Values from 0 to 100."""
    random = np.random.default_rng(seed)
    values = 100 * random.random(shape)
    return (values + 1j * values[::-1] if np.dtype(dtype).kind == "c" else values).astype(dtype)


def mapped_calls(random, shape):
    """The name and the arguments of a call of each function that has a map. None puts a place on an edge or a tie."""
    rank = len(shape)
    matrix = np.eye(rank)
    mixing = np.sort(random.permutation(rank)[:3])
    matrix[np.ix_(mixing, mixing)] += random.uniform(-0.5, 0.5, (len(mixing),) * 2)
    reach = np.array(shape) * random.choice([0.2, 0.2, 3])
    yield "affine_transform", {"matrix": matrix, "offset": random.uniform(-reach, reach)}
    yield "affine_transform", {"matrix": random.uniform(-1.5, 1.5, rank), "offset": random.uniform(0, shape)}
    yield "shift", {"shift": random.uniform(-reach, reach) * random.integers(0, 2, rank)}
    yield "zoom", {"zoom": np.where(random.random(rank) < 0.3, 1, random.uniform(0.6, 1.7, rank))}
    if rank > 1:
        axes = random.permutation(rank)[:2]
        yield "rotate", {"angle": random.uniform(-400, 400), "axes": axes, "reshape": random.random() < 0.5}


def all_calls(random, shape):
    yield from mapped_calls(random, shape)
    if len(shape) <= 3:
        points = random.uniform(-2, np.array(shape) + 1, (3, 2, 5, 7, len(shape)))
        yield "map_coordinates", {"coordinates": np.moveaxis(points, -1, 0)}
        yield "map_coordinates", {"coordinates": points[0, 0].T.astype(np.float32)}


def assert_same_bits(found, expected, context=""):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape), context
    np.testing.assert_array_equal(found, expected, err_msg=str(context))
