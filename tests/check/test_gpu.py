"""`texspan check` on real CUDA programs."""

import importlib.util
import json
import signal
import sys

import pytest
from cases import BATCHES, CASES, HERE, ROOT, findings_by_case, program_of

UNAVAILABLE_EXIT_STATUS = 77


@pytest.fixture
def program(gpu, build):
    if not (build / "bin/check_cases").exists():
        pytest.skip("needs a build with CUPTI")
    return build / "bin/check_cases"


@pytest.fixture
def check(program, texspan, tmp_path):
    def run(*command, flags=()):
        result = texspan("check", "--json", tmp_path / "found.json", *flags, "--", *command, status=None, cwd=ROOT)
        if result.returncode == UNAVAILABLE_EXIT_STATUS:
            pytest.skip("needs NVIDIA's OpenGL through EGL, or its Vulkan")
        assert "nothing was checked" not in result.stderr
        return result, json.loads((tmp_path / "found.json").read_text())["findings"]

    return run


@pytest.mark.parametrize(("group", "form"), BATCHES)
def test_cases_get_their_marked_findings_at_their_lines_and_no_other(check, build, group, form):
    batch = BATCHES[group, form]
    if not program_of(build, batch).exists():
        pytest.skip("needs a build with texspan::legacy")
    result, findings = check(program_of(build, batch), form, *batch)
    marks = {case: {each["mark"] for each in found} for case, found in findings_by_case(findings, batch).items()}
    # CUDA 12's CUPTI cannot follow static destructors, so there the correct form seems to leak too.
    is_cuda_12 = b"libcupti.so.12" in (build / "lib/texspan/libtexspan_check_calls.so").read_bytes()
    seen_as = "faulty" if is_cuda_12 and group == "array_left_to_a_static_destructor" else form
    assert marks == {case: CASES[case].expected(seen_as) for case in batch}
    assert result.returncode == any(finding["severity"] == "error" for finding in findings), result.stdout


def test_children_are_followed_and_their_repeats_counted_together(check, program):
    script = '"$0" faulty axes_reversed & "$0" faulty axes_reversed; wait'
    result, findings = check("sh", "-c", script, program)
    assert (result.returncode, [(each["rule"], each["count"]) for each in findings]) == (1, [("array_overrun", 2)])


def test_with_its_rule_disabled_a_crash_passes_through(check, program):
    result, findings = check(program, "faulty", "past_a_mapping_into_a_crash", flags=["--disable", "host_overrun"])
    assert (result.returncode, findings) == (-signal.SIGSEGV, [])


@pytest.mark.parametrize("package", ["cupy", "torch"])
def test_a_correct_script_gets_no_finding(check, package):
    if not importlib.util.find_spec(package):
        pytest.skip(f"needs {package}")
    result, findings = check(sys.executable, HERE / f"scripts/with_{package}.py")
    assert (result.returncode, findings) == (0, []), result.stderr
