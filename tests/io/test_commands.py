"""What info and convert do in every format: types, bad files, safe output and bounded memory."""

import gzip
import os
import pty
import resource
import signal
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import pytest

EXTENSIONS = ["nii", "nii.gz", "nrrd", "mha", "mrc", "mgz", "tif", "npy"]
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float16", "float32", "float64"]


@pytest.fixture
def small(noise):
    np.save("small.npy", noise(shape=(9, 40, 50)))
    return "small.npy"


@pytest.fixture
def large():
    """400 MB of zeros, which take no room on the disk."""
    np.lib.format.open_memmap("large.npy", "w+", "uint16", (200, 1000, 1000))
    return "large.npy"


@pytest.mark.parametrize("dtype", TYPES)
def test_npy_of_any_type_in_fortran_order_and_big_endian_keeps_every_value(noise, texspan, values, dtype):
    data = noise(dtype)
    np.save("a.npy", np.asfortranarray(data.astype(data.dtype.newbyteorder(">"))))
    texspan("convert", "a.npy", "a.raw")
    assert Path("a.raw").read_bytes() == data.tobytes()
    np.testing.assert_array_equal(values("a.raw", "--raw-size", "7,5,3", "--raw-type", dtype), data, strict=True)


@pytest.mark.parametrize("shape", [(7,), (5, 7), (1, 5, 7), (2, 3, 5, 7), (2, 4, 3, 5, 7)])
def test_npy_keeps_its_shape(noise, values, shape):
    np.save("a.npy", np.asfortranarray(noise(shape=shape)))
    np.testing.assert_array_equal(values("a.npy"), noise(shape=shape), strict=True)


def test_an_npy_type_needs_no_byte_order_and_a_later_version_is_refused(noise, values, refused):
    np.save("a.npy", noise())
    Path("a.npy").write_bytes(Path("a.npy").read_bytes().replace(b"'<i2'", b" 'i2'"))
    np.testing.assert_array_equal(values("a.npy"), np.load("a.npy"), strict=True)
    Path("a.npy").write_bytes(Path("a.npy").read_bytes().replace(b"NUMPY\1", b"NUMPY\4"))
    refused("a.npy", "version 4")


def test_statistics_skip_nan_and_are_null_when_nothing_is_left(info, texspan):
    np.save("a.npy", [[1, np.nan, 4]])
    assert [info("a.npy")[key] for key in ("min", "max", "mean", "nan_count")] == [1, 4, 2.5, 1]
    assert "size      3 x 1 x 1\n" in texspan("info", "a.npy").stdout
    np.save("a.npy", [[np.nan]])
    assert info("a.npy")["mean"] is None


def test_the_user_is_told_what_the_output_cannot_hold(small, texspan):
    assert texspan("convert", small, "a.nii", "--input-spacing", "1,2,3").stderr == ""
    assert texspan("convert", "a.nii", "a.tif").stderr == ""
    assert "cannot hold this volume's spacing" in texspan("convert", "a.nii", "a.npy").stderr
    assert "replaces the file's own" in texspan("info", "a.nii", "--input-spacing", "1,1,1").stderr
    Path("b.mha").write_text("NDims=3\nDimSize=1 1 1\nOffset=5 0 0\nElementType=MET_CHAR\nElementDataFile=LOCAL\n!")
    assert "origin and directions" in texspan("convert", "b.mha", "b.tif").stderr


@pytest.mark.parametrize(
    "flags",
    [
        ["--raw-size", "1,2,3"],
        ["--raw-size", "1,0,3", "--raw-type", "uint8"],
        ["--raw-size", "1,2,3", "--raw-type", "short"],
        ["--input-spacing", "1,nan,1"],
        ["--input-spacing", "1,2,3,4"],
        ["--xform", "both"],
    ],
)
def test_a_bad_reading_flag_is_wrong_usage(small, texspan, flags):
    assert flags[0][:5] in texspan("info", small, *flags, status=2).stderr


def test_a_raw_file_needs_a_size_that_fits_it(refused):
    Path("a.raw").write_bytes(bytes(24))
    refused("a.raw", "--raw-size")
    refused("a.raw", "12 bytes", "holds 24", flags=["--raw-size", "2,3,2", "--raw-type", "uint8"])


@pytest.mark.parametrize("extension", EXTENSIONS)
def test_a_missing_empty_truncated_or_foreign_file_is_refused(small, texspan, refused, extension):
    file = Path(f"a.{extension}")
    refused(file, "No such file")
    texspan("convert", small, file)
    whole = file.read_bytes()
    for contents, cause in (
        (b"", "empty"),
        (whole[:-1], "truncated"),
        (whole[:30], "truncated"),
        (b"words\n" * 300, "not a"),
    ):
        file.write_bytes(contents)
        refused(file, cause)


def test_an_output_that_cannot_be_made_is_named(small, refused):
    Path("folder.nii").mkdir()
    for output, cause in (("a.jpg", ".nii.gz"), ("nowhere/a.nii", "No such file"), ("folder.nii", "a folder")):
        refused(small, cause, output=output, named=output)


def test_gzip_output_is_one_member_and_the_same_on_any_number_of_cores(noise, texspan):
    np.save("a.npy", np.concatenate([noise("uint8", (9, 400, 500)), np.zeros((9, 400, 500), "uint8")]))
    texspan("convert", "a.npy", "a.nii")
    texspan("convert", "a.npy", "all.nii.gz")
    texspan(
        "convert", "a.npy", "one.nii.gz", preexec_fn=lambda: os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    )
    member = zlib.decompressobj(wbits=31)
    assert member.decompress(Path("all.nii.gz").read_bytes()) == Path("a.nii").read_bytes()
    assert member.eof and not member.unused_data
    assert Path("one.nii.gz").read_bytes() == Path("all.nii.gz").read_bytes()


@pytest.mark.parametrize("name", ["a.nii", "a.nii.gz", "a.mhd"])
def test_a_file_can_replace_itself_and_survives_a_failure_to(small, texspan, values, refused, name):
    texspan("convert", small, name)
    Path(name).chmod(0o640)
    before = set(os.listdir())
    texspan("convert", name, name)
    assert set(os.listdir()) == before and Path(name).stat().st_mode & 0o777 == 0o640
    limit = (resource.RLIMIT_FSIZE, (5000, 5000))
    refused(name, "cannot write", output=name, preexec_fn=lambda: resource.setrlimit(*limit))
    np.testing.assert_array_equal(values(name), np.load(small))


def test_output_through_a_link_replaces_its_target(small, texspan):
    Path("target.npy").write_text("earlier")
    Path("link.npy").symlink_to("target.npy")
    texspan("convert", small, "link.npy")
    assert Path("link.npy").is_symlink() and Path("target.npy").read_bytes() == Path(small).read_bytes()


def test_the_data_file_of_another_header_is_never_overwritten(noise, texspan, values, refused):
    original = noise().astype(">i2").tobytes()
    Path("a.raw").write_bytes(original)
    header = "NDims=3\nDimSize=7 5 3\nElementByteOrderMSB=True\nElementType=MET_SHORT\nElementDataFile=a.raw\n"
    for name in ("a.mhd", "b.mhd"):
        Path(name).write_text(header)
    refused("a.mhd", "data file", output="a.raw")
    for output in ("a.nhdr", "a.mhd", "50%d 1 2.mhd", "LIST.nhdr"):
        texspan("convert", "b.mhd", output)
        assert Path("a.raw").read_bytes() == original
        np.testing.assert_array_equal(values(output), noise())


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "QUIT", "XCPU", "USR1", "USR2", "PIPE", "ALRM"])
def test_a_signal_leaves_the_earlier_file_and_nothing_else(build, name):
    def prepare():
        signal.signal(number, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))

    number = signal.Signals[f"SIG{name}"]
    np.lib.format.open_memmap("endless.npy", "w+", "uint8", (100_000, 1000, 1000))
    Path("out.nii.gz").write_text("earlier")
    command = [build / "bin/texspan", "convert", "endless.npy", "out.nii.gz"]
    with subprocess.Popen(command, preexec_fn=prepare) as process:
        while len(os.listdir()) == 2 and process.poll() is None:
            time.sleep(0.01)
        process.send_signal(number)
    assert process.returncode == -number
    assert sorted(os.listdir()) == ["endless.npy", "out.nii.gz"] and Path("out.nii.gz").read_text() == "earlier"
    Path("endless.npy").unlink()


def test_long_work_shows_a_bar_on_a_terminal(build):
    np.lib.format.open_memmap("endless.npy", "w+", "uint8", (100_000, 1000, 1000))
    screen, terminal = pty.openpty()
    with subprocess.Popen([build / "bin/texspan", "info", "endless.npy"], stderr=terminal) as process:
        os.close(terminal)
        shown = os.read(screen, 200)
        process.terminate()
    os.close(screen)
    Path("endless.npy").unlink()
    assert shown.startswith(b"\rinfo [") and b"s left" in shown


@pytest.fixture
def peak_megabytes(build):
    """Runs the command from a small process, since a child starts with its parent's peak."""
    if b"__asan_init" in (build / "bin/texspan").read_bytes():
        pytest.skip("AddressSanitizer holds on to freed memory")
    script = (
        "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]);"
        "print(status, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024)"
    )

    def run(*arguments, status=0):
        ended, peak = subprocess.check_output([sys.executable, "-c", script, build / "bin/texspan", *arguments]).split()
        assert int(ended) == status
        return int(peak)

    return run


def test_convert_streams(large, peak_megabytes):
    for source, target in ((large, "a.nii.gz"), ("a.nii.gz", "a.tif"), ("a.tif", "b.nii.gz")):
        assert peak_megabytes("convert", source, target) < 100
    Path("a.tif").unlink()


def test_a_compressed_file_that_claims_terabytes_is_refused_in_little_memory(peak_megabytes):
    header = b"NRRD0004\ntype: uchar\ndimension: 3\nsizes: 30000 30000 3000\nencoding: gzip\n\n"
    Path("a.nrrd").write_bytes(header + gzip.compress(bytes(1000)))
    assert peak_megabytes("convert", "a.nrrd", "a.nii.gz", status=1) < 100
