"""A wheel of this build's module, made by the project's own metadata and repaired as `make wheel` repairs it."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]


def run(*command, cwd=None):
    environment = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    result = subprocess.run(list(map(str, command)), cwd=cwd, env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_wheel_runs_the_readmes_example_in_a_bare_environment(build, tmp_path):
    run("cmake", "--install", build, "--component=python", f"--prefix={tmp_path}/installed")
    settings = [
        "wheel.cmake=false",
        "wheel.platlib=true",
        "wheel.py-api=",
        f"wheel.packages={tmp_path}/installed/texspan",
    ]
    pip = [sys.executable, "-m", "pip"]
    options = [f"--config-settings={setting}" for setting in settings]
    run(*pip, "wheel", ROOT, "--no-deps", "--no-build-isolation", "--no-index", *options, cwd=tmp_path)
    run(sys.executable, "-m", "auditwheel", "repair", *tmp_path.glob("*.whl"), cwd=tmp_path)
    (wheel,) = tmp_path.glob("wheelhouse/*.whl")
    assert wheel.stat().st_size < 40e6

    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "bare")
    python = tmp_path / "bare" / "bin" / "python"
    (packages,) = tmp_path.glob("bare/lib/python*/site-packages")
    for folder in Path(np.__file__).parent.parent.glob("numpy*"):
        (packages / folder.name).symlink_to(folder)
    run(*pip, "--python", python, "install", "--no-index", wheel)
    example = re.search(r"^```python\n(.*?)^```", (ROOT / "README.md").read_text(), re.DOTALL | re.MULTILINE)[1]
    report = "import texspan; print(texspan.__version__, texspan.get_include(), open('/proc/self/maps').read())"
    version, include, maps = run(python, "-I", "-c", example + report, cwd="/").split(maxsplit=2)
    assert wheel.name.startswith(f"texspan-{version}-")
    assert (Path(include) / "texspan" / "texspan.hpp").exists() and (packages / "texspan" / "py.typed").exists()
    ours = re.findall(r"\S*(?:libhwy|libfmt|libcud|texspan/_core)\S*", maps)
    assert ours and all(path.startswith(str(packages)) for path in ours)
