"""The stand-in for nvcc, and the test of nvcc at configure time."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
PTX = "-gencode=arch=compute_75,code=compute_75"


def script(path, body):
    path.write_text(f"#!{sys.executable}\nimport json, pathlib, sys\n{body}\n")
    path.chmod(0o755)
    return path


@pytest.fixture
def stand_in(build):
    def run(*arguments, nvcc=None, program=build / "bin/texspan-nvcc"):
        environment = {**os.environ, **({"TEXSPAN_NVCC": str(nvcc)} if nvcc else {})}
        return subprocess.run([program, *arguments], capture_output=True, text=True, env=environment)

    return run


@pytest.fixture
def echo(tmp_path):
    """An nvcc that knows two architectures, prints its arguments, and exits with 3."""
    body = "print('compute_100\\ncompute_75' if '--list-gpu-arch' in sys.argv else json.dumps(sys.argv[1:]))\nexit(3)"
    return script(tmp_path / "echo", body)


def passed_on(result):
    arguments = json.loads(result.stdout)
    return arguments[1 : arguments.index("--no-compress")]


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("-arch=sm_20 a.cu", f"-arch=sm_75 {PTX} a.cu"),
        ("--gpu-architecture compute_13 --gpu-code sm_13", f"-arch=compute_75 -code=sm_75 {PTX}"),
        (
            "-gencode arch=compute_20,code=sm_21 -gencode=arch=compute_70,code=sm_70",
            f"-gencode=arch=compute_75,code=sm_75 {PTX}",
        ),
        ("--generate-code=arch=compute_60,code=sm_100", f"-gencode=arch=compute_75,code=sm_100 {PTX}"),
        ("-arch=sm_30 -Xcompiler -arch sm_30.cu", f"-arch=sm_75 {PTX} -Xcompiler -arch sm_30.cu"),
    ],
)
def test_a_dropped_architecture_becomes_the_oldest_known_with_its_ptx_and_a_notice(stand_in, echo, given, expected):
    result = stand_in(*given.split(), nvcc=echo)
    assert passed_on(result) == expected.split()
    assert "no longer knows sm_" in result.stderr


@pytest.mark.parametrize(
    "given", [["-arch", "sm_100a"], ["-arch=native"], ["-arch=sm_999"], ["-DA=$(b) 'c'", "é sm_20.cu"]]
)
def test_other_arguments_and_the_exit_status_pass_unchanged(stand_in, echo, given):
    result = stand_in(*given, nvcc=echo)
    assert (passed_on(result), result.stderr, result.returncode) == (given, "", 3)


def test_a_link_named_nvcc_works_and_never_runs_itself(stand_in, build, echo, tmp_path):
    link = tmp_path / "nvcc"
    link.symlink_to(build / "bin/texspan-nvcc")
    assert passed_on(stand_in("a.cu", nvcc=echo, program=link)) == ["a.cu"]
    assert "found no nvcc" in stand_in("a.cu", nvcc=link).stderr


def test_a_copy_away_from_its_prefix_says_what_is_missing(stand_in, build, tmp_path):
    result = stand_in("a.cu", program=shutil.copy(build / "bin/texspan-nvcc", tmp_path))
    assert result.returncode == 1
    assert " is missing. Link to this program" in result.stderr


def test_thrust_opengl_and_ordinary_uses_of_the_word_texture_still_compile(stand_in, tmp_path):
    result = stand_in("-std=c++17", "-arch=compute_75", "-c", HERE / "neighbors.cu", "-o", tmp_path / "neighbors.o")
    assert result.returncode == 0, result.stderr


def test_each_sdk_macro_passes_success_and_exits_on_failure_with_its_line(stand_in, tmp_path):
    macros = [
        "CUDA_SAFE_CALL_NO_SYNC({} ? cudaSuccess : cudaErrorUnknown)",
        "cutilSafeCallNoSync({} ? cudaSuccess : cudaErrorUnknown);",
        "CU_SAFE_CALL({} ? CUDA_SUCCESS : CUDA_ERROR_UNKNOWN)",
        "CUFFT_SAFE_CALL({} ? CUFFT_SUCCESS : 1)",
        "CUT_SAFE_CALL({} ? CUTTrue : CUTFalse)",
        "cutilCheckError({} ? CUTTrue : CUTFalse);",
        "CUT_SAFE_MALLOC({} ? argv : NULL)",
        "CUT_CONDITION({})",
    ]
    start = ["#include <cuda.h>", "#include <cutil.h>", "enum { CUFFT_SUCCESS };", "int main(int argc, char** argv) {"]
    lines = dict(enumerate(macros, len(start) + 1))
    checks = [macro.format(f"atoi(argv[1]) != {line}") for line, macro in lines.items()]
    (tmp_path / "a.c").write_text("\n".join([*start, *checks, "CUT_EXIT(argc, argv) }"]))
    assert stand_in(tmp_path / "a.c", "-o", tmp_path / "a").returncode == 0
    assert subprocess.run([tmp_path / "a", "0"]).returncode == 0
    for line in lines:
        result = subprocess.run([tmp_path / "a", str(line)], capture_output=True, text=True)
        assert result.returncode == 1
        assert f"a.c:{line}: " in result.stderr


def test_a_programs_own_cutil_takes_precedence(stand_in, tmp_path):
    (tmp_path / "cutil.h").write_text("int our_own;\n")
    (tmp_path / "a.c").write_text("#include <cutil.h>\n")
    preprocessed = stand_in("-E", f"-I{tmp_path}", tmp_path / "a.c").stdout
    assert "our_own" in preprocessed
    assert "CUTBoolean" not in preprocessed


@pytest.mark.parametrize(
    ("lost", "complaint"),
    [
        ("compiler", "does not compile a kernel"),
        ("probe.ptx", "PTX does not declare them"),
        ("probe.cudafe1.stub.c", "does not register them"),
        ("probe.o", "launches kernels through a function"),
    ],
)
def test_configuring_stops_on_an_nvcc_without_references(tmp_path, lost, complaint):
    files = {
        "probe.ptx": ".texref probed_texture .surfref probed_surface",
        "probe.cudafe1.stub.c": "__cudaRegisterGlobalTexture __cudaRegisterGlobalSurface",
        "probe.o": "cudaLaunchKernel",
        lost: "",
    }
    body = f"for name, text in {files}.items(): pathlib.Path(name).write_text(text)\nexit({lost == 'compiler'})"
    command = [
        "cmake",
        f"-DCMAKE_CUDA_COMPILER={script(tmp_path / 'nvcc', body)}",
        "-P",
        HERE / "../../src/legacy/probe.cmake",
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    message = " ".join(result.stderr.split())
    assert result.returncode == 1
    assert complaint in message
    assert "-DTEXSPAN_LEGACY=OFF" in message
