"""The package under test is the build's, unless the environment has no build. Child processes find the same one."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

HERE = Path(__file__).resolve().parent
BUILT = Path(os.environ.get("TEXSPAN_BUILD", HERE.parent.parent / "build")) / "python"
sys.path.insert(0, str(BUILT))
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(BUILT), str(HERE), os.environ.get("PYTHONPATH")]))


@pytest.fixture(scope="session")
def gpu(gpu):
    import texspan

    if len(texspan.devices()) == 1:
        pytest.skip("needs a build with CUDA")


@pytest.fixture(params=["cpu", "cuda"])
def device(request):
    if request.param == "cuda":
        request.getfixturevalue("gpu")
    return request.param


@pytest.fixture
def cupy(gpu):
    return pytest.importorskip("cupy")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def script(tmp_path):
    """Runs Python text in a new interpreter, in the test's folder, and returns what it printed."""

    def run(text, *arguments, **environment):
        (tmp_path / "script.py").write_text(textwrap.dedent(text))
        command = [sys.executable, "script.py", *map(str, arguments)]
        result = subprocess.run(
            command, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True, timeout=300
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout.strip()

    return run
