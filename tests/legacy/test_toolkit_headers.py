"""What texspan's headers add to the toolkit's, and what they leave alone, under the host compiler."""

import re
import subprocess
from pathlib import Path

import pytest

HEADERS = "#include <cuda.h>\n#include <cuda_runtime.h>\n#include <cufft.h>\n#include <stddef.h>\n#include <stdio.h>\n"
LANGUAGES = {
    "c": ["cc", "-xc", "-std=gnu89"],
    "c++98": ["c++", "-xc++", "-std=c++98"],
    "c++": ["c++", "-xc++", "-std=c++11"],
}


@pytest.fixture
def compile_(settings, tmp_path):
    """Gives the compiler's output, or with no `only`, runs the program."""
    toolkit = Path(settings["CUDA_cudart_static_LIBRARY"]).parents[1] / "include"
    ours = Path(__file__).parents[2] / "include/texspan/legacy/toolkit"

    def run(text, language="c++", only=(), with_texspan=True):
        flags = [*([f"-I{ours}"] if with_texspan else []), "-isystem", toolkit, "-Wall", "-Werror", *only]
        options = dict(cwd=tmp_path, capture_output=True, text=True)
        result = subprocess.run([*LANGUAGES[language], *flags, "-"], input=HEADERS + text, **options)
        return result if only or result.returncode else subprocess.run("./a.out", **options)

    return run


@pytest.mark.parametrize("language", LANGUAGES)
def test_each_struct_keeps_the_toolkits_size_and_each_device_property_its_place(compile_, language):
    theirs = compile_("", "c", only=["-E", "-P"], with_texspan=False).stdout
    structs = set(re.findall(r"^(?:typedef +)?struct\s+((?:cuda|CU)\w+)\s*{", theirs, re.M))
    fields = re.findall(r"(\w+)(?:\[\d+\])?;", re.search(r"struct\s+cudaDeviceProp\s*{(.*?)}", theirs, re.S)[1])
    numbers = [f"{measure}(struct {name})" for name in sorted(structs) for measure in ("sizeof", "__alignof__")]
    numbers += [f"offsetof(struct cudaDeviceProp, {field})" for field in fields]
    text = "int main() {" + "".join(f'printf("{each} %d\\n", (int){each});' for each in numbers) + "return 0; }"
    expected = compile_(text, language, with_texspan=False).stdout
    assert len(structs) > 50 and len(expected.splitlines()) == len(numbers)
    assert compile_(text, language).stdout == expected


def test_no_name_that_the_toolkit_uses_becomes_a_macro_or_another_macro(compile_):
    theirs, ours = (set(compile_("", only=["-E", "-dM"], with_texspan=each).stdout.splitlines()) for each in (0, 1))
    assert theirs < ours
    names = set(re.findall(r"\b[A-Za-z]\w*", compile_("", only=["-E", "-P"], with_texspan=False).stdout))
    text = "".join(f'#ifdef {name}\n"macro {name}"\n#endif\n' for name in names)
    theirs, ours = (compile_(text, only=["-E"], with_texspan=each).stdout for each in (0, 1))
    # That one changes only calls with three arguments, which the toolkit refuses.
    assert set(re.findall('"macro (.*)"', ours)) - set(re.findall('"macro (.*)"', theirs)) <= {"cuCtxCreate_v4"}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_context_is_created_with_three_arguments_or_with_todays(compile_, language):
    text = """
    #if CUDA_VERSION >= 13000
    CUresult (cuCtxCreate)(CUcontext* made, CUctxCreateParams* parameters, unsigned flags, CUdevice device) {
        printf("%d %u %d\\n", parameters != NULL, flags, device);
        return CUDA_SUCCESS;
    }
    int main() {
        CUcontext made;
        CUctxCreateParams parameters = {0};
        return cuCtxCreate(&made, 4, 7) + cuCtxCreate(&made, &parameters, 2, 5);
    }
    #else
    int main() { return 77; }
    #endif
    """
    result = compile_(text, language)
    if result.returncode == 77:
        pytest.skip("needs CUDA 13")
    assert result.stdout == "0 4 7\n1 2 5\n", result.stderr


@pytest.mark.parametrize("language", LANGUAGES)
def test_cufft_has_its_old_statuses_and_accepts_only_the_layout_that_it_still_has(compile_, language):
    text = """
    int main() {
        const cufftResult old[] = {CUFFT_INCOMPLETE_PARAMETER_LIST, CUFFT_PARSE_ERROR, CUFFT_LICENSE_ERROR};
        printf("%d %d %d ", old[0], old[1], old[2]);
        printf("%d ", cufftSetCompatibilityMode(1, CUFFT_COMPATIBILITY_FFTW_PADDING) == CUFFT_SUCCESS);
        printf("%d", cufftSetCompatibilityMode(1, (cufftCompatibility)0) == CUFFT_NOT_SUPPORTED);
        return 0;
    }
    """
    result = compile_(text, language)
    assert result.stdout == "10 12 15 1 1", result.stderr
    assert result.stderr.count("texspan: cufftSetCompatibilityMode failed") == 1
    native = compile_("int mode = CUFFT_COMPATIBILITY_NATIVE;", language, only=["-fsyntax-only"])
    assert native.returncode != 0 and "CUFFT_COMPATIBILITY_NATIVE" in native.stderr
