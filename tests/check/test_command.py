"""How `texspan check` runs a program. A stand-in for the driver lets these run with no GPU."""

import json
import os
import shutil
import signal
import subprocess
import sys

import pytest

HEAP_PROBE = """
import ctypes, os, threading
libc = ctypes.CDLL(None)
size = ctypes.c_size_t
for name, count in [("malloc", 1), ("calloc", 2), ("realloc", 2), ("aligned_alloc", 2), ("free", 1)]:
    getattr(libc, name).argtypes, getattr(libc, name).restype = [size] * count, size

def block(address):
    found = (size * 14)()
    return tuple(found[:2]) if libc.texspan_check_find_block(size(address), found) & 1 else None

def churn():
    for length in range(1, 3000000, 9973):
        pointer = libc.realloc(libc.malloc(5), length)
        assert block(pointer + length - 1) == (pointer, length) and not block(pointer + length)
        libc.free(pointer)
    done.append(True)

for pointer, length in [(libc.calloc(7, 5), 35), (libc.aligned_alloc(64, 192), 192)]:
    assert block(pointer + 9) == (pointer, length)
    assert libc.realloc(pointer, 2**62) == 0 and block(pointer) == (pointer, length)
libc.free(pointer := libc.malloc(2**26))
assert not block(pointer + 2**25)

done = []
threads = [threading.Thread(target=churn) for _ in range(3)]
for thread in threads:
    thread.start()
for _ in range(10):
    if os.fork() == 0:
        churn()
        os._exit(0)
    assert os.wait()[1] == 0
for thread in threads:
    thread.join()
assert len(done) == 3
"""

# Speaks as the texspan::legacy of a program that was built against 1.1, so this layout must keep working.
NOTICE = """
import ctypes, os, struct, sys
kind, status = {"error": (7, 13), "warning": (6, 0)}[sys.argv[1]]
texts = [ctypes.create_string_buffer(text) for text in (b"cudaCall", b"the reason", b"image", b"_Z4blurv")]
call, reason, name, kernel = map(ctypes.addressof, texts)
notice = struct.pack("iPiPPP??PPNNN?P??6x", kind, call, status, reason, 8, name, 1, 0, 0, 0, 0, 0, 0, 0, kernel, 1, 0)
ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"]).texspan_check_legacy_1(notice)
"""


@pytest.fixture
def environment(build):
    if not (build / "lib/texspan/libtexspan_check_calls.so").exists():
        pytest.skip("needs a build with CUPTI")
    return os.environ | {"LD_LIBRARY_PATH": f"{build}/lib/fake_driver:{os.environ.get('LD_LIBRARY_PATH', '')}"}


@pytest.fixture
def check(texspan, environment):
    return lambda *arguments, **options: texspan("check", *arguments, env=environment, **options)


def test_with_no_gpu_it_says_so_and_leaves_no_report(texspan, tmp_path):
    report = tmp_path / "report.json"
    report.write_text('{"findings": []}')
    result = texspan("check", "--json", report, "--", "true", status=1, env=os.environ | {"CUDA_VISIBLE_DEVICES": ""})
    assert "cannot check" in result.stderr and "0 errors" not in result.stderr
    assert not report.exists()


def test_a_driver_with_no_gpu_is_no_clean_run(check, environment):
    environment["FAKE_DRIVER_HAS_NO_GPU"] = "1"
    assert "finds no GPU" in check("--", "true", status=1).stderr


@pytest.mark.parametrize(
    "arguments",
    [
        [],
        ["--"],
        ["--json"],
        ["--disable", "pich", "--", "true"],
        *(["--suppress", text, "--", "true"] for text in ("pich:a.cu", "pitch:", "")),
    ],
)
def test_wrong_usage_gives_status_2(texspan, arguments):
    assert "--help" in texspan("check", *arguments, status=2).stderr


def test_a_program_that_makes_no_cuda_call_is_not_called_clean(check, tmp_path):
    result = check("--json", tmp_path / "report.json", "--disable", "leak,pitch", "--disable", "limit", "--", "true")
    assert "nothing was checked" in result.stderr and "0 errors" not in result.stderr
    assert json.loads((tmp_path / "report.json").read_text()) == {"findings": []}


@pytest.mark.parametrize(
    ("severity", "flags", "status", "summary"),
    [
        ("error", [], 1, "1 error and 0 warnings"),
        ("warning", [], 0, "0 errors and 1 warning"),
        ("warning", ["--fail-on-warnings"], 1, "0 errors and 1 warning"),
        ("warning", ["--fail-on-warnings", "--suppress", "not_bound:*"], 0, "0 errors and 0 warnings; 1 suppressed"),
        ("error", ["--suppress", "not_bound:*", "--suppress", "[a,b].cu"], 1, "1 error and 0 warnings"),
    ],
)
def test_the_status_and_both_reports_follow_what_is_not_suppressed(check, tmp_path, severity, flags, status, summary):
    reports = ["--json", tmp_path / "json", "--sarif", tmp_path / "sarif"]
    printed = check(*reports, *flags, "--", sys.executable, "-c", NOTICE, severity, status=status).stderr
    assert printed.endswith(f"texspan: {summary}\n")
    kept = [] if "suppressed" in summary else [severity]
    assert [each["severity"] for each in json.loads((tmp_path / "json").read_text())["findings"]] == kept
    assert [each["level"] for each in json.loads((tmp_path / "sarif").read_text())["runs"][0]["results"]] == kept
    assert not kept or {"error": "13: the reason", "warning": "`blur` uses the reference `image`"}[severity] in printed


def test_two_reports_in_one_file_are_refused_before_the_run(check, tmp_path):
    result = check("--json", "report", "--sarif", tmp_path / "report", "--", "echo", "ran", status=1, cwd=tmp_path)
    assert "same file" in result.stderr and result.stdout == "" and not list(tmp_path.iterdir())


def test_arguments_input_output_and_status_pass_through(check):
    words = ["", "--json", "--", "-h", "check", "info", "[a,b]", "[]", "{}", "a b", "a,b", "$HOME", "'é\"", "++", "%%"]
    program = "import sys; print(ascii(sys.argv[1:]), sys.stdin.read()); print('aside', file=sys.stderr); sys.exit(7)"
    result = check("--", sys.executable, "-c", program, *words, input="typed", status=7)
    assert result.stdout == f"{words!a} typed\n"
    assert result.stderr.startswith("aside\n")


def test_the_program_inherits_no_descriptor_and_no_blocked_signal(check, tmp_path):
    command = ["sh", "-c", "ls /proc/self/fd; exec grep SigBlk /proc/self/status"]
    alone = subprocess.run(command, capture_output=True, text=True).stdout
    assert check("--json", tmp_path / "report.json", "--", *command).stdout == alone


@pytest.mark.parametrize("name", ["INT", "TERM", "HUP", "USR1"])
def test_a_signal_reaches_the_program(build, environment, name):
    program = f"""
import signal, sys
signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIG{name}])
print(flush=True)
sys.exit(9 if signal.sigtimedwait([signal.SIG{name}], 30) else 0)"""
    command = [build / "bin/texspan", "check", "--", sys.executable, "-c", program]
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE) as running:
        running.stdout.readline()
        running.send_signal(signal.Signals[f"SIG{name}"])
        assert running.wait() == 9


def test_it_ends_by_the_signal_that_ended_the_program(check):
    assert "Terminated" in check("--", "sh", "-c", "kill $$", status=-signal.SIGTERM).stderr


def test_a_missing_program_is_named(check):
    assert "cannot run no_such_program" in check("--", "no_such_program", status=1).stderr


def test_a_report_that_cannot_be_written_is_refused_before_the_run(check, tmp_path):
    result = check("--json", tmp_path / "no/report.json", "--", "echo", "ran", status=1)
    assert "cannot write" in result.stderr and result.stdout == ""


def test_heap_blocks_are_followed_through_threads_and_forks(check):
    check("--", sys.executable, "-c", HEAP_PROBE, timeout=120)


def test_a_moved_prefix_uses_its_own_libraries(build, environment, tmp_path):
    prefix = tmp_path / "moved here"
    (prefix / "bin").mkdir(parents=True)
    command = [shutil.copy(build / "bin/texspan", prefix / "bin"), "check", "--", "cat", "/proc/self/maps"]
    assert "cannot check" in subprocess.run(command, env=environment, capture_output=True, text=True).stderr
    shutil.copytree(build / "lib/texspan", prefix / "lib/texspan")
    result = subprocess.run(command, env=environment, capture_output=True, text=True, check=True)
    assert f"{prefix}/lib/texspan/libtexspan_check_heap.so" in result.stdout


def test_a_program_built_with_address_sanitizer_runs(check, tmp_path):
    source = '#include <stdio.h>\nint main(void) { puts("ran"); }'
    compiler = ["cc", "-fsanitize=address", "-xc", "-", "-o", tmp_path / "sanitized"]
    if not shutil.which("cc") or subprocess.run(compiler, input=source, text=True).returncode != 0:
        pytest.skip("needs a C compiler with AddressSanitizer")
    assert check("--", tmp_path / "sanitized").stdout == "ran\n"
