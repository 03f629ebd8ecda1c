"""An old Makefile, built with the texspan-nvcc of an installed prefix that was then moved."""

import os
import re
import subprocess
from pathlib import Path

import pytest

SOURCES = Path(__file__).parent / "old_project"


@pytest.fixture(scope="module")
def project(build, request, tmp_path_factory):
    """The folder of the built programs. TEXSPAN_OLD_PROJECT names one that was built on another machine."""
    if "TEXSPAN_OLD_PROJECT" in os.environ:
        return Path(os.environ["TEXSPAN_OLD_PROJECT"])
    folder = tmp_path_factory.mktemp("old_project")
    subprocess.run(["cmake", "--install", build, "--component=legacy", f"--prefix={folder}/installed"], check=True)
    (folder / "installed").rename(folder / "moved")
    runtime = request.getfixturevalue("settings")["CUDA_cudart_static_LIBRARY"]
    settings = [f"SOURCES={SOURCES}", f"NVCC={folder}/moved/bin/texspan-nvcc", f"CUDA_PATH={Path(runtime).parents[1]}"]
    subprocess.run(["make", "-C", folder, "-f", SOURCES / "Makefile", *settings], check=True)
    return folder


def run(program, *arguments, **environment):
    return subprocess.run([program, *arguments], capture_output=True, text=True, env={**os.environ, **environment})


@pytest.mark.parametrize(
    ("program", "values"),
    [
        ("narrow_volume", [*range(1, 51 * 9 + 1), *range(1, 5 * 9 + 1)]),
        ("doubled_cube", range(2, 56, 2)),
        ("rows_of_unsigned", range(1, 78)),
    ],
)
def test_a_reference_and_a_texture_object_both_give_the_uploaded_values(gpu, project, program, values):
    result = run(project / program)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [f"{value} {value}" for value in values]


def test_separately_compiled_units_share_a_reference_and_only_the_unbound_one_in_use_is_named(gpu, project):
    result = run(project / "separate")
    assert (result.returncode, result.stdout) == (0, "20 20\n15 15\n")
    assert result.stderr == (
        "texspan: the kernel read_forgotten() uses the texture reference forgotten, which is not bound on this device\n"
    )


@pytest.mark.parametrize(
    ("program", "call"),
    [
        ("narrow_volume", "cudaSetDevice"),
        ("doubled_cube", "cudaMalloc3DArray"),
        ("rows_of_unsigned", "cudaMallocArray"),
    ],
)
def test_without_a_device_the_first_checked_call_says_where_it_failed(project, program, call):
    result = run(project / program, CUDA_VISIBLE_DEVICES="")
    assert result.returncode == 1
    assert re.fullmatch(rf".*\.cu?:\d+: {call}\(.*\): .*CUDA.*\n", result.stderr)


def test_the_device_argument_chooses_the_device(gpu, project):
    assert run(project / "narrow_volume", "-device=0").returncode == 0
    assert "invalid device ordinal" in run(project / "narrow_volume", "--device=99").stderr


@pytest.fixture
def check(build, gpu, texspan):
    if not (build / "lib/texspan/libtexspan_check_calls.so").exists():
        pytest.skip("needs a build with texspan check")
    return lambda program: texspan("check", "--", program, status=None)


@pytest.mark.parametrize("program", ["narrow_volume", "doubled_cube", "rows_of_unsigned"])
def test_texspan_check_leaves_a_correct_program_its_output_and_finds_nothing(check, project, program):
    result = check(project / program)
    assert (result.returncode, result.stdout) == (0, run(project / program).stdout)
    assert not re.search(r"\[\w+\]", result.stderr), result.stderr


def test_texspan_check_sees_a_references_settings(check, build):
    # That program asks for wrap mode with unnormalized coordinates.
    assert "[ignored_setting]" in check(build / "bin/legacy_outcomes").stderr
