"""The fuzzer's targets, built without libFuzzer. A seed that is refused would leave the code behind it unreached."""

import subprocess

import pytest

seeds = pytest.importorskip("seeds")


@pytest.fixture
def refused_by(build):
    def run(target, files):
        command = [build / "bin" / "fuzz", f"--target={target}", *files]
        return subprocess.check_output(command, text=True).splitlines()

    return run


@pytest.mark.parametrize("target", seeds.TARGETS)
def test_a_target_accepts_each_of_its_seeds_and_refuses_junk(refused_by, tmp_path, target):
    seeds.write(target, tmp_path)
    (tmp_path / "junk").write_text("junk")
    assert refused_by(target.__name__, tmp_path.iterdir()) == [str(tmp_path / "junk")]


def test_a_header_cannot_make_the_fuzzer_open_a_file_outside_its_folder(refused_by, tmp_path):
    (tmp_path / "1.raw").write_text("a")
    names = {"inside": "1.raw", "absolute": tmp_path / "1.raw", "relative": "../" * 40 + str(tmp_path / "1.raw")}
    for case, name in names.items():
        header = f"NDims = 1\nDimSize = 1\nElementType = MET_CHAR\nElementDataFile = {name}\n"
        (tmp_path / case).write_bytes(header.encode() + seeds.NEXT + b"a")
    files = [str(tmp_path / case) for case in names]
    assert refused_by("metaimage", files) == files[1:]
