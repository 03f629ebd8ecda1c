"""`texspan render` on real files, large ones and bad input, and the demo."""

import csv
import re
import subprocess
from pathlib import Path

import nibabel
import numpy as np
import pytest
from PIL import Image

DEMO = Path(__file__).parents[3] / "scripts" / "demo.sh"


def test_the_defaults_show_something_of_every_real_file(render, volumes):
    with open(volumes / "expected.tsv") as table:
        for row in csv.DictReader(table, delimiter="\t"):
            raw = ("--raw-size", "{nx},{ny},{nz}".format(**row), "--raw-type", row["stored_type"])
            picture = render(volumes / row["file"], "--size", 96, *(raw if row["file"].endswith(".raw") else ()))
            assert np.mean(picture.max(-1) > 40) > 0.02 and picture.std() > 10, row["file"]
            assert ("labels" in render.said) == ("frogtissue" in row["file"]), row["file"]


@pytest.mark.parametrize("mode", ["shaded", "mip", "iso", "slice"])
def test_bricks_give_the_unbricked_picture_of_a_head(render, head, tmp_path, mode):
    nibabel.save(nibabel.load(head), tmp_path / "head.nii")
    flags = (tmp_path / "head.nii", "--mode", mode, "--azimuth", 140, "--elevation", 30, "--size", 128)
    whole = render(*flags)
    assert "bricks" not in render.said and whole.std() > 20
    assert np.array_equal(render(*flags, "--memory", "6M"), whole)
    assert int(re.search(r"(\d+) bricks", render.said)[1]) > 10


@pytest.mark.parametrize("axis", [0, 1, 2])
def test_an_axis_longer_than_a_texture_is_drawn_to_its_end(render, axis):
    shape = [3, 5, 7]
    shape[axis] = 20001
    volume = np.random.default_rng(axis).normal(size=shape).astype(np.float32)
    flags = ("--mode", "mip", "--view", ["bottom", "back", "right"][axis], "--window", "2.5,5.05")
    expected = np.clip((volume.max(axis) - 2.5) * 100, 0, 255)
    expected = expected if axis == 0 else expected[::-1, ::-1]
    assert np.abs(render(volume, *flags, "--size", expected.shape[1])[..., 0] - expected).max() <= 0.51
    assert "2 bricks" in render.said


def test_the_far_end_of_a_long_axis_is_sampled_as_exactly_as_the_near(render):
    image = np.random.default_rng(3).integers(0, 256, (5, 40001)).astype(np.uint8)
    flags = ("--center", "39990,2", "--size", "21,5", "--zoom", 40001 / 21, "--window", "0,255")
    assert np.array_equal(render(image, *flags)[..., 0], image[:, -21:])


@pytest.mark.parametrize("name", ["in.nii", "in.nii.gz"])
def test_a_cap_too_small_is_refused_with_the_least_that_does(texspan, device, tmp_path, name):
    nibabel.save(nibabel.Nifti1Image(np.ones((67, 51, 43), np.int16), np.eye(4)), tmp_path / name)
    command = ("render", tmp_path / name, tmp_path / "out.png", "--size", 64, "--device", device, "--memory")
    refusal = texspan(*command, "20K", status=1).stderr
    assert ("convert it to" in refusal) == name.endswith(".gz")
    least = int(re.search(r"would do is (\d+)K", refusal)[1])
    texspan(*command, f"{least - 1}K", status=1)
    texspan(*command, f"{least}K")


def test_the_picture_counts_against_the_cap(texspan, peak_mib, tmp_path):
    np.save(tmp_path / "in.npy", np.arange(7 * 9 * 11, dtype=np.float32).reshape(7, 9, 11))
    command = ("render", "in.npy", "out.png", "--size", "5001,4001", "--mode", "slice", "--zoom", "0.1")
    command += ("--device", "cpu", "--memory")
    refusal = texspan(*command, "70M", status=1, cwd=tmp_path).stderr
    assert "would do is 77M" in refusal and "picture takes 76.33 MiB" in refusal
    assert peak_mib(*command, "77M") < 77 + 40


@pytest.mark.parametrize(("output", "status", "cause"), [("nowhere/out.png", 1, "nowhere"), ("out.jpg", 2, ".png")])
def test_a_bad_output_is_refused_before_the_input_is_opened(texspan, tmp_path, output, status, cause):
    said = texspan("render", "absent.nii", output, status=status, cwd=tmp_path).stderr
    assert cause in said and "absent" not in said


@pytest.mark.parametrize(
    ("flags", "status", "words"),
    [
        ("--mode xray", 2, "--mode"),
        ("--window 9,1", 2, "the lower first"),
        ("--window 4,4", 1, "window is 4 to 4"),
        ("--window 0,nan", 2, "--window"),
        ("--size 0", 2, "--size"),
        ("--size 100000,100000", 2, "16384"),
        ("--zoom -1", 2, "--zoom"),
        ("--background 300,0,0", 2, "255"),
        ("--slice 2 --mode mip", 2, "needs --mode slice"),
        ("--level 2 --mode shaded", 2, "needs --mode iso"),
        ("--slice 13", 1, "0 to 12"),
        ("--frame 1", 1, "no frame 1"),
        ("--channel 1", 1, "no channel 1"),
        ("--slice 013", 1, "no slice 13"),
        ("--frame 0.5", 2, "--frame"),
        ("--zoom 1e300", 1, "Zoom out"),
    ],
)
def test_a_bad_flag_is_named_and_the_earlier_picture_stays(texspan, tmp_path, flags, status, words):
    np.save(tmp_path / "in.npy", np.ones((13, 15, 17), np.uint8))
    (tmp_path / "out.png").write_text("earlier")
    assert words in texspan("render", tmp_path / "in.npy", tmp_path / "out.png", *flags.split(), status=status).stderr
    assert (tmp_path / "out.png").read_text() == "earlier"


def test_a_bad_checksum_is_found_past_the_frame_that_is_drawn(texspan, tmp_path):
    frames = np.random.default_rng(0).integers(0, 99, (41, 37, 33, 30)).astype(np.int16)
    nibabel.save(nibabel.Nifti1Image(frames, np.eye(4)), tmp_path / "in.nii.gz")
    damaged = bytearray((tmp_path / "in.nii.gz").read_bytes())
    damaged[-6] ^= 1
    (tmp_path / "in.nii.gz").write_bytes(damaged)
    assert "in.nii.gz" in texspan("render", tmp_path / "in.nii.gz", tmp_path / "out.png", status=1).stderr
    assert not (tmp_path / "out.png").exists()


def test_the_demo_leaves_pictures_before_and_after_and_names_the_device(build, tmp_path):
    bar = np.zeros((25, 27, 29), np.uint8)
    bar[10:15, 11:16, 3:26] = 200
    np.save(tmp_path / "a bar.npy", bar)
    (tmp_path / "bin").symlink_to(build.resolve() / "bin")
    printed = subprocess.run(
        [DEMO, tmp_path, tmp_path / "a bar.npy"], capture_output=True, text=True, check=True
    ).stdout
    assert re.search(r"Device: (cpu|cuda:0): ", printed) and len(re.findall(r"\d\.\d\d s", printed)) == 5
    slopes = []
    for when in ("before", "after"):
        rows, columns = np.nonzero(np.asarray(Image.open(tmp_path / "demo" / f"{when}_slice.png"))[..., 0] > 128)
        slopes.append(np.degrees(np.arctan(np.polyfit(columns, rows, 1)[0])))
    assert slopes == pytest.approx([0, 30], abs=3)
