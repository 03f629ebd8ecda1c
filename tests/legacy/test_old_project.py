"""An old project, built by its Makefile and by FindCUDA with an installed prefix that was then moved."""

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
    for part in ("texspan", "legacy"):
        subprocess.run(["cmake", "--install", build, f"--component={part}", f"--prefix={folder}/installed"], check=True)
    (folder / "installed").rename(folder / "moved")
    settings = request.getfixturevalue("settings")
    toolkit = Path(settings["CUDA_cudart_static_LIBRARY"]).parents[1]
    variables = [f"SOURCES={SOURCES}", f"NVCC={folder}/moved/bin/texspan-nvcc", f"CUDA_PATH={toolkit}"]
    subprocess.run(["make", "-C", folder, "-f", SOURCES / "Makefile", *variables], check=True)
    options = [
        f"-DCMAKE_PREFIX_PATH={folder}/moved",
        f"-DCUDA_TOOLKIT_ROOT_DIR={toolkit}",
        f"-DCUDAToolkit_ROOT={toolkit}",
    ]
    with_nvcc = {**os.environ, "CUDA_NVCC_EXECUTABLE": settings["CMAKE_CUDA_COMPILER"]}
    subprocess.run(["cmake", "-S", SOURCES, "-B", folder / "find_cuda", *options], check=True, env=with_nvcc)
    subprocess.run(["cmake", "--build", folder / "find_cuda"], check=True)
    return folder


def run(program, *arguments, **environment):
    return subprocess.run([program, *arguments], capture_output=True, text=True, env={**os.environ, **environment})


@pytest.mark.parametrize(
    ("program", "values"),
    [
        ("narrow_volume", [*range(1, 51 * 9 + 1), *range(1, 5 * 9 + 1)]),
        ("doubled_cube", range(2, 56, 2)),
        ("find_cuda/doubled_cube", range(2, 56, 2)),
        ("rows_of_unsigned", range(1, 78)),
    ],
)
def test_a_reference_and_a_texture_object_both_give_the_uploaded_values(gpu, project, program, values):
    result = run(project / program)
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.splitlines() == [f"{value} {value}" for value in values]


@pytest.mark.parametrize("program", ["separate", "find_cuda/separate"])
def test_separately_compiled_units_share_a_reference_and_only_the_unbound_one_in_use_is_named(gpu, project, program):
    result = run(project / program)
    assert (result.returncode, result.stdout) == (0, "20 20\n15 15\n")
    assert result.stderr == (
        "texspan: the kernel read_forgotten() uses the texture reference forgotten, which is not bound on this device\n"
    )


@pytest.mark.parametrize(
    ("program", "call"),
    [
        ("narrow_volume", "cudaSetDevice"),
        ("doubled_cube", "cudaMalloc3DArray"),
        ("find_cuda/doubled_cube", "cudaMalloc3DArray"),
        ("rows_of_unsigned", "cudaMallocArray"),
    ],
)
def test_without_a_device_the_first_checked_call_says_where_it_failed(project, program, call):
    result = run(project / program, CUDA_VISIBLE_DEVICES="")
    assert result.returncode == 1
    assert re.fullmatch(rf".*\.cu?:\d+: {call}\(.*\): .*CUDA.*\n", result.stderr)


def test_a_struct_that_holds_device_properties_is_the_same_in_a_file_built_without_texspan(project):
    assert run(project / "job").stdout.splitlines()[0] == "640"


def test_device_properties_that_such_a_file_asked_for_have_the_removed_fields(gpu, project):
    width, field, attribute = map(int, run(project / "job").stdout.splitlines()[1].split())
    assert width == 640
    assert field == attribute > 0


@pytest.mark.parametrize("program", ["by_name", "by_name_on_host"])
def test_variables_are_set_by_name_and_a_wrong_name_is_pointed_out(project, program, request):
    if program == "by_name":
        request.getfixturevalue("gpu")
    right, wrong = (run(project / program, name) for name in ("solver::step", "step"))
    assert (right.stdout, right.stderr) == ("2 3 5\n", "")
    assert wrong.stdout == "2 3 0\n"
    assert wrong.stderr == (
        'texspan: cudaMemcpyToSymbol failed: no __device__ or __constant__ variable is named "step"\n'
    )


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
