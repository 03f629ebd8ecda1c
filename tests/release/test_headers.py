"""The public headers under each compiler, alone and in company."""

import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
INCLUDE = ROOT / "include"
# Those of texspan::legacy stand in for CUDA's own, and are never included by name.
HEADERS = sorted(str(file.relative_to(INCLUDE)) for file in INCLUDE.rglob("*.hpp") if file.parent.name != "detail")
STRICT = ["-fsyntax-only", "-Wall", "-Wextra", "-Wpedantic", "-Wshadow", "-Werror"]
FLAGS = {"g++": STRICT, "clang++": STRICT, "nvcc": ["--x=cu", "--ptx", "--extended-lambda", "--Werror=all-warnings"]}


@pytest.fixture(params=FLAGS)
def compiler(request, settings):
    compiler = shutil.which(request.param)
    if request.param == "nvcc":
        compiler = settings["TEXSPAN_CUDA"] == "ON" and settings["CMAKE_CUDA_COMPILER"]
    if not compiler:
        pytest.skip(f"needs {request.param}")
    return [compiler, f"-I{INCLUDE}", *FLAGS[request.param]]


@pytest.fixture
def compile_files(compiler, tmp_path):
    def run(*arguments):
        command = [*compiler, "-std=c++20", *arguments]
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr

    return run


def test_each_header_compiles_alone(compile_files, tmp_path):
    for number, header in enumerate(HEADERS):
        (tmp_path / f"{number}.cpp").write_text(f"#include <{header}>\n")
    compile_files(*tmp_path.glob("*.cpp"))


def test_all_compile_beside_cudas_headers_and_using_namespace_std(compile_files, settings, tmp_path):
    others = ["algorithm", "cmath", "complex", "ranges", "span", "valarray", "strings.h"]
    toolkit = []
    if settings["TEXSPAN_CUDA"] == "ON":
        others += ["cuda.h", "cuda_runtime.h", "cuda_fp16.h"]
        toolkit = ["-isystem", Path(settings["CMAKE_CUDA_COMPILER"]).resolve().parents[1] / "include"]
    theirs = "".join(f"#include <{header}>\n" for header in others) + "using namespace std;\n"
    ours = "".join(f"#include <{header}>\n" for header in HEADERS)
    uses = f'#include "{ROOT}/tests/compatibility/1.0/sampling.cpp"\n'
    unqualified = """
        using namespace texspan;
        string unqualified(vector<float>& a, array3d<float>& b) {
            copy(a, b), copy(a.begin(), a.end(), a.begin());
            fill(b, 1), fill(a.begin(), a.end(), 1);
            return to_string(scalar::uint8) + to_string(1);
        }
    """
    (tmp_path / "after.cpp").write_text(theirs + ours + uses + unqualified)
    (tmp_path / "before.cpp").write_text(ours + theirs + unqualified)
    compile_files(*toolkit, "after.cpp", "before.cpp")


@pytest.mark.parametrize(
    "header", ["texspan.hpp", "sampler.hpp", "volume/volume.hpp", "io/io.hpp", "gl/gl.hpp", "vulkan/vulkan.hpp"]
)
def test_cpp17_gives_one_error_that_names_the_fix(compiler, header, tmp_path):
    (tmp_path / "old.cpp").write_text(f"#include <texspan/{header}>\n")
    result = subprocess.run([*compiler, "-std=c++17", "old.cpp"], cwd=tmp_path, capture_output=True, text=True)
    (error,) = [line for line in result.stderr.splitlines() if "error:" in line]
    assert "compile with -std=c++20" in error


def test_the_main_header_needs_only_the_standard_library():
    command = ["g++", "-std=c++20", "-nostdinc", "-M", "-MG", f"-I{INCLUDE}", INCLUDE / "texspan" / "texspan.hpp"]
    _, *files = subprocess.check_output(command, text=True).replace("\\\n", "").split()
    outside = {file for file in files if not file.startswith(str(INCLUDE))}
    assert "memory" in outside
    assert not [file for file in outside if "." in file or "/" in file]
