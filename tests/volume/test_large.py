"""`texspan resample` with --memory and --mpi."""

import os
import re
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
from reference import noise

TURN = ["--rotate", "30", "--axis", "1,2,3"]


def sparse_raw(path, size):
    """A file of float32 zeros that takes no disk space, and its flags."""
    with open(path, "wb") as file:
        file.truncate(4 * np.prod(size))
    return ["--raw-size", ",".join(map(str, size)), "--raw-type", "float32"]


@pytest.mark.parametrize("filter", ["nearest", "linear", "cubic"])
def test_the_least_cap_is_named_and_gives_the_same_values(texspan, resample, tmp_path, device, filter):
    volume = noise(71, 89, 101)
    flags = [*TURN, "--filter", filter, "--spacing", "2"]
    whole = resample(volume, *flags)
    flags += ["--device", device, "--memory"]
    said = texspan("resample", "in.npy", "x.npy", *flags, "10K", status=1, cwd=tmp_path).stderr
    least = re.search(r"the least that would do is (\w+)", said)[1]
    np.testing.assert_array_equal(resample(volume, *flags, least), whole)


@pytest.mark.parametrize("suffix", ["nii", "nrrd", "mhd", "mrc", "tif"])
def test_each_flat_format_is_read_and_written_by_region(texspan, resample, tmp_path, suffix):
    whole = resample(noise(61, 67, 73), *TURN)
    texspan("convert", "in.npy", f"a.{suffix}", cwd=tmp_path)
    texspan("resample", f"a.{suffix}", f"b.{suffix}", *TURN, "--memory", "400K", "--device", "cpu", cwd=tmp_path)
    texspan("convert", f"b.{suffix}", "b.npy", cwd=tmp_path)
    np.testing.assert_allclose(np.load(tmp_path / "b.npy"), whole, atol=1e-3)


def test_a_compressed_file_that_does_not_fit_is_told_what_to_become(texspan, tmp_path):
    for name in ("in.nii", "in.nii.gz"):
        nib.Nifti1Image(noise(61, 67, 73), np.eye(4)).to_filename(tmp_path / name)
    flags = ["--memory", "500K", "--device", "cpu"]
    said = texspan("resample", "in.nii.gz", "out.nii", *flags, status=1, cwd=tmp_path).stderr
    assert "convert it to uncompressed NIfTI" in said
    said = texspan("resample", "in.nii", "out.nii.gz", *TURN, *flags, status=1, cwd=tmp_path).stderr
    assert "write uncompressed NIfTI" in said
    texspan("resample", "in.nii", "out.nii.gz", *flags, cwd=tmp_path)
    np.testing.assert_array_equal(nib.load(tmp_path / "out.nii.gz").dataobj, nib.load(tmp_path / "in.nii").dataobj)


def test_a_volume_ten_times_the_cap_stays_near_the_cap(peak_mib, tmp_path):
    raw = sparse_raw(tmp_path / "in.raw", (501, 433, 389))
    flags = ["--rotate", "30", "--axis", "1,0,0", "--type", "uint8", "--memory", "32M", "--device", "cpu"]
    assert peak_mib("resample", "in.raw", "out.raw", *raw, *flags) < 32 + 60


@pytest.mark.parametrize("reach", [500, 150], ids=["coarse", "partial"])
def test_a_field_of_two_voxels_an_axis_stays_near_the_cap(peak_mib, tmp_path, reach):
    raw = sparse_raw(tmp_path / "in.raw", (501, 433, 389))
    offsets = -0.3 * reach * np.stack(np.indices((2, 2, 2), np.float32), axis=-1)[:, :, :, None]
    field = nib.Nifti1Image(offsets, np.diag([reach, reach, reach, 1]))
    field.header.set_intent("displacement vector")
    field.to_filename(tmp_path / "field.nii")
    flags = ["--warp", "field.nii", "--spacing", "4", "--memory", "32M", "--device", "cpu"]
    assert peak_mib("resample", "in.raw", "out.raw", *raw, *flags) < 32 + 60


def test_a_limit_on_the_address_space_leads_to_bricks(texspan, unsanitized, tmp_path):
    raw = sparse_raw(tmp_path / "in.raw", (701, 633, 589))

    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (900 << 20, 900 << 20))
        os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])

    flags = [*TURN, "--spacing", "8", "--device", "cpu"]
    texspan("resample", "in.raw", "out.npy", *raw, *flags, cwd=tmp_path, preexec_fn=limit)
    assert np.load(tmp_path / "out.npy").shape == (74, 80, 88)


def test_a_disk_that_fills_leaves_no_output(texspan, tmp_path):
    np.save(tmp_path / "in.npy", noise(61, 67, 73))

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    for name in ("out.nii", "out.nii.gz"):
        assert (
            name
            in texspan("resample", "in.npy", name, "--memory", "1M", status=1, cwd=tmp_path, preexec_fn=limit).stderr
        )
        assert os.listdir(tmp_path) == ["in.npy"]


@pytest.fixture
def mpirun(texspan, build, tmp_path):
    """Starts `texspan resample --mpi` on so many ranks."""
    if not shutil.which("mpirun") or not (build / "lib/texspan/libtexspan_mpi.so").exists():
        pytest.skip("needs a build with MPI")
    environment = os.environ | {
        "OMPI_ALLOW_RUN_AS_ROOT": "1",
        "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
        # All ranks are on this machine, and looking for a network takes seconds.
        "OMPI_MCA_pml": "ob1",
        "OMPI_MCA_btl": "self,vader",
        # Open MPI keeps memory until the process ends.
        "ASAN_OPTIONS": "detect_leaks=0",
    }

    def start(ranks, *arguments):
        command = [
            "mpirun",
            "--oversubscribe",
            "-n",
            str(ranks),
            build / "bin" / "texspan",
            "resample",
            *arguments,
            "--mpi",
        ]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stderr=subprocess.PIPE, text=True)

    return start


@pytest.mark.parametrize(
    ("source", "flags"), [("in.nii", ["--filter", "cubic", "--memory", "6M"]), ("in.nii.gz", ["--type", "uint8"])]
)
def test_one_two_and_three_ranks_write_the_same_file(texspan, mpirun, tmp_path, device, source, flags):
    nib.Nifti1Image(noise(101, 89, 71, 2), np.diag([1, 2, 1.5, 1])).to_filename(tmp_path / source)
    flags = [*TURN, *flags, "--device", device]
    clipped = re.findall(r"\d+ values", texspan("resample", source, "alone.nii", *flags, cwd=tmp_path).stderr)
    for ranks in (1, 2, 3):
        job = mpirun(ranks, source, "shared.nii", *flags)
        said = job.communicate(timeout=120)[1]
        assert job.returncode == 0, said
        assert said.count(f"running on {device}") == ranks and re.findall(r"\d+ values", said) == clipped
        assert (tmp_path / "shared.nii").read_bytes() == (tmp_path / "alone.nii").read_bytes()
        (tmp_path / "shared.nii").unlink()


def test_an_error_on_one_rank_ends_all_and_leaves_nothing(mpirun, tmp_path):
    volume = noise(201, 29, 31)
    volume[-1, -1, -1] = np.nan
    np.save(tmp_path / "in.npy", volume)
    job = mpirun(2, "in.npy", "out.npy", "--filter", "cubic")
    said = job.communicate(timeout=120)[1]
    assert job.returncode == 1 and "rank 1" in said and "NaN" in said
    assert os.listdir(tmp_path) == ["in.npy"]


def test_interrupting_mpirun_leaves_nothing(mpirun, tmp_path):
    raw = sparse_raw(tmp_path / "in.raw", (1001, 733, 589))
    job = mpirun(2, "in.raw", "out.mhd", *raw, *TURN, "--type", "uint8", "--filter", "cubic", "--device", "cpu")
    next(line for line in job.stderr if line.startswith("texspan: running"))
    assert len(os.listdir(tmp_path)) == 3
    job.send_signal(signal.SIGINT)
    job.communicate(timeout=120)
    assert os.listdir(tmp_path) == ["in.raw"]


def test_a_killed_rank_leaves_no_file_that_looks_finished(mpirun, tmp_path):
    raw = sparse_raw(tmp_path / "in.raw", (501, 433, 389))
    job = mpirun(
        2, "in.raw", "out.npy", *raw, *TURN, "--type", "uint8", "--filter", "cubic", "--memory", "4M", "--device", "cpu"
    )
    assert "running on" in next(line for line in job.stderr if line.startswith("texspan: running"))
    time.sleep(0.2)
    ranks = Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split()
    os.kill(int(ranks[-1]), signal.SIGKILL)
    job.communicate(timeout=120)
    assert job.returncode != 0
    assert [name for name in os.listdir(tmp_path) if not name.startswith(".")] == ["in.raw"]
