"""Arrays that are larger than the memory allowed: NumPy's, zarr's, h5py's and Dask's."""

import itertools
import runpy
import sys
from pathlib import Path

import numpy as np
import pytest
from cases import MODES, assert_same_bits, mapped_calls, noise
from texspan import ndimage

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "python"


@pytest.mark.parametrize("order", range(6))
@pytest.mark.parametrize("mode", MODES)
def test_bricks_give_the_bits_of_the_whole(order, mode, device):
    random = np.random.default_rng(order)
    sizes = {((2001,), dtype): "12K" for dtype in "fHd"}
    if order < 2:
        sizes |= {((17, 23, 37), dtype): "50K" for dtype in "fHd"} | {((3, 5, 4, 151), "f"): "50K"}
    elif order == 3:
        sizes |= {((191, 183), "H"): "200K", ((5, 97, 103), "f"): "400K"}
    shares = []
    for (shape, dtype), memory in sizes.items():
        values = noise(shape, dtype)
        for name, arguments in mapped_calls(random, shape):
            arguments |= {"order": order, "mode": mode, "cval": 3, "prefilter": random.random() < 0.8}
            function = getattr(ndimage, name)
            found = function(values, **arguments, memory=memory, device=device, progress=shares.append)
            assert_same_bits(found, function(values, **arguments), (name, shape, arguments))
    assert len(shares) > 2 * shares.count(1.0)


@pytest.mark.parametrize("mode", MODES)
def test_ties_and_seams_far_outside_are_those_of_the_whole(mode):
    for dtype, order, length in itertools.product("fd", (0, 1, 3), (301, 70001)):
        values = noise(length, dtype)
        arguments = {"offset": -3 * (length - 1), "output_shape": (2400,), "order": order, "mode": mode}
        arguments["matrix"] = [[(length - 1) / 400 if length < 1000 else 175.0]]
        found = ndimage.affine_transform(values, **arguments, memory="5K" if length < 1000 else "200K")
        assert_same_bits(found, ndimage.affine_transform(values, **arguments), arguments)


class Recorded:
    """A stored array that notes the boxes written."""

    def __init__(self, shape, chunks):
        self.values, self.shape, self.dtype, self.chunks = np.zeros(shape, "f"), shape, np.dtype("f"), chunks
        self.boxes = []

    def __getitem__(self, box):
        return self.values[box]

    def __setitem__(self, box, values):
        self.boxes.append(box)
        self.values[box] = values


def test_bricks_are_whole_chunks_of_the_output_and_progress_rises_to_1():
    values, output, shares = noise((50, 70, 90)), Recorded((75, 105, 135), (7, 11, 13)), []
    assert ndimage.zoom(values, 1.5, output, order=1, memory="500K", progress=shares.append) is output
    assert_same_bits(output.values, ndimage.zoom(values, 1.5, order=1))
    assert len(shares) > 8
    assert all(span.start % chunk == 0 for box in output.boxes for span, chunk in zip(box, output.chunks, strict=True))
    assert shares == sorted(set(shares)) and shares[-1] == 1


def test_h5py_and_zarr_are_inputs_and_outputs(tmp_path):
    h5py, zarr = pytest.importorskip("h5py"), pytest.importorskip("zarr")
    values = noise((21, 45, 39), ">u2")
    arguments = {"angle": 25, "axes": (1, 2), "reshape": False, "mode": "grid-wrap"}
    expected = ndimage.rotate(values, **arguments)
    stored = zarr.create_array(tmp_path / "a.zarr", shape=values.shape, chunks=(4, 16, 16), dtype="u2")
    with h5py.File(tmp_path / "a.h5", "w") as file:
        ndimage.rotate(file.create_dataset("in", data=values), **arguments, output=stored, memory="300K")
        assert_same_bits(stored[...], expected)
        ndimage.shift(stored, 0, output=file.create_dataset("out", values.shape, "u2"), memory="100K")
        assert_same_bits(file["out"][...], expected)
        assert_same_bits(ndimage.rotate(file["in"], **arguments), expected)
        for same, again in ((file["in"], file["in"]), (stored, zarr.open_array(tmp_path / "a.zarr"))):
            with pytest.raises(ValueError, match="output overlaps the input"):
                ndimage.shift(same, 1, output=again)


def test_a_zarr_volume_ten_times_the_cap_stays_under_it(script, tmp_path):
    zarr = pytest.importorskip("zarr")
    layout = {"shape": (320, 512, 512), "chunks": (32, 64, 64), "dtype": "f4", "compressors": None}
    source = zarr.create_array(tmp_path / "in.zarr", **layout)
    zarr.create_array(tmp_path / "out.zarr", **layout)
    plane = noise(layout["shape"][1:]).round()
    for z in range(0, 320, 32):
        source[z : z + 32] = plane + np.arange(z, z + 32, dtype="f").reshape(-1, 1, 1)
    matrix = [[1, 0.1, 0], [-0.1, 0.9, 0], [0, 0, 1]]
    growth = script(f"""
        import re, zarr
        from texspan import ndimage

        def kib(name):
            return int(re.search(name + r":\\s*(\\d+)", open("/proc/self/status").read())[1])

        source, output = zarr.open_array("in.zarr"), zarr.open_array("out.zarr")
        output[:32, :64, :64] = source[:32, :64, :64]
        before = kib("VmRSS")
        ndimage.affine_transform(source, {matrix}, output=output, order=1, memory="32M")
        print(kib("VmHWM") - before)
    """)
    assert int(growth) < 32 * 1024
    expected = ndimage.affine_transform(source[...], matrix, order=1)
    assert np.array_equal(zarr.open_array(tmp_path / "out.zarr")[...], expected)


def test_the_example_deskews_a_light_sheet(tmp_path, monkeypatch, capsys):
    pytest.importorskip("zarr")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "argv", ["deskew.py"])
    runpy.run_path(EXAMPLES / "deskew.py", run_name="__main__")
    assert "every bead is where it belongs" in capsys.readouterr().out


def test_a_graph_of_too_many_blocks_is_refused_at_once():
    with pytest.raises(ValueError, match="larger chunks"):
        ndimage.zoom(pytest.importorskip("dask.array").ones((4, 5)), 10**6)


@pytest.mark.parametrize("mode", MODES)
def test_a_dask_array_gives_a_lazy_one_with_the_same_bits(mode):
    array = pytest.importorskip("dask.array")
    random = np.random.default_rng(1)
    for dtype, order in (("f", 3), ("H", 1), ("D", 2), ("l", 0)):
        values = noise((2, 91, 103), dtype)
        lazy = array.from_array(values, chunks=(1, (20, 30, 41), 45))
        for name, arguments in mapped_calls(random, values.shape):
            found = getattr(ndimage, name)(lazy, **arguments, order=order, mode=mode)
            assert isinstance(found, array.Array)
            expected = getattr(ndimage, name)(values, **arguments, order=order, mode=mode)
            assert_same_bits(found.compute(scheduler="sync"), expected, name)


def test_a_block_of_the_result_reads_only_the_blocks_under_it():
    array = pytest.importorskip("dask.array")
    read = []

    def block(block_id=None):
        read.append(block_id)
        return np.ones((100, 100), "f")

    lazy = array.map_blocks(block, chunks=((100,) * 9,) * 2, meta=np.empty((0, 0), "f"))
    moved = ndimage.shift(lazy, -50, order=1)
    assert read == []
    assert moved.blocks[2, 5].compute(scheduler="sync").min() == 1
    assert sorted(read) == [(2, 5), (2, 6), (3, 5), (3, 6)]


def test_two_worker_processes_share_the_work(script):
    pytest.importorskip("distributed")
    printed = script("""
        import dask.array, distributed, numpy as np
        from texspan import ndimage

        if __name__ == "__main__":
            values = np.random.default_rng(0).random((60, 130, 150), np.float32)
            lazy = ndimage.rotate(dask.array.from_array(values, chunks=(20, 50, 50)), 30, axes=(1, 2), memory="1M")
            options = dict(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
            with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
                computed = lazy.persist()
                distributed.wait(computed)
                workers = {names[0] for names in client.who_has(computed).values()}
                print(len(workers), np.array_equal(computed.compute(), ndimage.rotate(values, 30, axes=(1, 2))))
    """)
    assert printed == "2 True"
