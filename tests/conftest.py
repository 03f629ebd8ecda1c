"""Fixtures of the tests that drive built programs."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

SKIPPED_EXIT_STATUS = 77


@pytest.fixture(scope="session")
def build():
    return Path(os.environ.get("TEXSPAN_BUILD", Path(__file__).parent.parent / "build"))


@pytest.fixture(scope="session")
def settings(build):
    """The build's CMake cache."""
    return dict(re.findall(r"^(\w+):\w+=(.*)$", (build / "CMakeCache.txt").read_text(), re.MULTILINE))


@pytest.fixture(scope="session")
def texspan(build):
    """Runs the command, and asserts its exit status unless `status` is None."""

    def run(*arguments, status=0, **options):
        command = [str(part) for part in (build / "bin" / "texspan", *arguments)]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert status is None or result.returncode == status, f"{command}\n{result.stdout}{result.stderr}"
        return result

    return run


@pytest.fixture(scope="session")
def unsanitized(build):
    """Skips a test that measures or limits the command's memory."""
    if b"__asan_init" in (build / "bin" / "texspan").read_bytes():
        pytest.skip("a sanitizer holds memory of its own")


@pytest.fixture
def peak_mib(build, unsanitized, tmp_path):
    """Runs the command in the test's folder, and returns the most memory that it held."""

    def run(*arguments):
        # A child inherits its parent's peak, so a small interpreter stands between this one and the command.
        measure = (
            "import resource, subprocess, sys; subprocess.check_call(sys.argv[1:]); print(resource.getrusage(-1)[2])"
        )
        command = [sys.executable, "-c", measure, build / "bin" / "texspan", *arguments]
        return int(subprocess.check_output(command, cwd=tmp_path)) / 1024

    return run


@pytest.fixture(scope="session")
def gpu():
    """Skips the test on a machine with no NVIDIA GPU."""
    if not shutil.which("nvidia-smi") or b"GPU" not in subprocess.run(["nvidia-smi", "-L"], capture_output=True).stdout:
        pytest.skip("needs a GPU")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    """Each value of --device."""
    if request.param == "cuda":
        request.getfixturevalue("gpu")
        if "cuda:0" not in request.getfixturevalue("texspan")("devices").stdout:
            pytest.skip("needs a build with CUDA")
    return request.param


@pytest.fixture(scope="session")
def volumes():
    folder = Path(os.environ.get("TEXSPAN_VOLUMES", ""))
    if not (folder / "expected.tsv").exists():
        pytest.skip("needs the real volume files (TEXSPAN_TEST_VOLUMES)")
    return folder


@pytest.fixture(scope="session")
def head():
    """A head MRI, from Debian's mricron-data."""
    path = Path(os.environ.get("TEXSPAN_HEAD", "/usr/share/mricron/templates/ch2.nii.gz"))
    if not path.exists():
        pytest.skip("needs the package mricron-data")
    return path


def pytest_sessionfinish(session, exitstatus):
    """Makes CTest report a file whose tests all skipped as a skip."""
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    whole_file_skipped = exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED and reporter.stats.get("skipped")
    if whole_file_skipped or (exitstatus == 0 and not reporter.stats.get("passed")):
        session.exitstatus = SKIPPED_EXIT_STATUS
