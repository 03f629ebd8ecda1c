"""--quiet leaves results, warnings and errors."""

import contextlib
import os
import pty
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def files(in_empty_folder, noise):
    np.save("a.npy", noise(shape=(9, 15, 17)))
    Path("p.csv").write_text("1,2,3\n")


@pytest.mark.parametrize(
    "command, said",
    [
        ("resample a.npy b.nii --spacing 3", "hint:"),
        ("sample a.npy --points p.csv", "ran on cpu"),
        ("render a.npy b.png --size 16,16", "ran on cpu"),
    ],
)
def test_hints_and_the_device_go_and_results_stay(texspan, command, said):
    loud, quiet = (texspan(*command.split(), "--device", "cpu", *flags) for flags in ([], ["--quiet"]))
    assert said in loud.stderr and (quiet.stdout, quiet.stderr) == (loud.stdout, "")


def test_warnings_and_errors_stay(texspan):
    assert "warning: " in texspan("convert", "a.npy", "b.npy", "--input-spacing", "1,2,3", "--quiet").stderr
    assert "No such file" in texspan("info", "--quiet", "absent.nii", status=1).stderr
    assert "--points" in texspan("sample", "--quiet", "a.npy", status=2).stderr


def test_a_terminal_gets_no_progress_bar(build):
    """The bar waits for a second to pass, so both runs are stopped for that long."""
    np.lib.format.open_memmap("large.npy", "w+", "uint16", (200, 1000, 1000))
    runs = []
    for flags in ([], ["--quiet"]):
        before, (screen, terminal) = len(os.listdir()), pty.openpty()
        command = [build / "bin/texspan", "convert", "large.npy", f"{len(flags)}.nii.gz", *flags]
        process = subprocess.Popen(command, stderr=terminal)
        os.close(terminal)
        while len(os.listdir()) == before and process.poll() is None:
            time.sleep(0.001)
        process.send_signal(signal.SIGSTOP)
        runs.append((process, screen))
    too_late = any(Path().glob("?.nii.gz"))
    time.sleep(1.1)
    shown = []
    for process, screen in runs:
        process.send_signal(signal.SIGCONT)
        shown.append(b"")
        # Reading fails once the command has closed its terminal.
        with contextlib.suppress(OSError), open(screen, "rb", buffering=0) as output:
            while chunk := output.read(4096):
                shown[-1] += chunk
        assert process.wait() == 0
    if too_late:
        pytest.skip("a run ended before it could be stopped")
    assert b"convert [" in shown[0] and shown[1] == b""
