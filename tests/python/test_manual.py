"""The examples of the docstrings and of the manual run."""

import doctest
import importlib
import re
from pathlib import Path

import pytest

PAGE = Path(__file__).resolve().parents[2] / "docs" / "python.md"
BLOCKS = re.findall(r"^```python\n(.*?)^```", PAGE.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("name", ["texspan", "texspan.ndimage", "texspan._texture"])
def test_docstrings_show_what_the_calls_give(name):
    results = doctest.testmod(importlib.import_module(name))
    assert results.attempted > 0 and results.failed == 0


@pytest.mark.parametrize("number", range(len(BLOCKS)))
def test_each_example_of_the_manual_runs_after_the_first(number, request, tmp_path, monkeypatch):
    for library in re.findall(r"^import (\w+)", BLOCKS[number], re.MULTILINE):
        request.getfixturevalue("cupy") if library == "cupy" else pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    assert "assert " in BLOCKS[number]
    exec(BLOCKS[0] + BLOCKS[number], {})
