"""The examples check their own results."""

import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "python"


@pytest.fixture
def example(tmp_path):
    def run(name, *arguments):
        command = [sys.executable, EXAMPLES / name, *arguments, "--picture", tmp_path / "picture.png"]
        result = subprocess.run(command, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        assert (tmp_path / "picture.png").read_bytes().startswith(b"\x89PNG")
        return result.stdout

    return run


def test_registration_finds_the_truth_with_the_same_bits_in_each_run_on_a_gpu(example, torch, head, device):
    printed = {example("register.py", head, "--device", device) for _ in range(2 if device == "cuda" else 1)}
    assert len(printed) == 1 and "hash" in printed.pop()


def test_the_stand_in_for_nnunet_agrees_with_scikit_image(example, head):
    pytest.importorskip("skimage")
    assert "as in scikit-image" in example("nnunet_resampling.py", head.parent)
