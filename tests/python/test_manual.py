"""The examples of the docstrings and of the manual run."""

import doctest
import importlib
import re
from pathlib import Path

import pytest

DOCS = Path(__file__).resolve().parents[2] / "docs"
BLOCKS = {
    page: re.findall(r"^```python\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)
    for page in ("python.md", "pytorch.md")
}


@pytest.mark.parametrize("name", ["texspan", "texspan.ndimage", "texspan._resize", "texspan._texture"])
def test_docstrings_show_what_the_calls_give(name):
    results = doctest.testmod(importlib.import_module(name))
    assert results.attempted > 0 and results.failed == 0


@pytest.mark.parametrize("page, number", [(page, number) for page in BLOCKS for number in range(len(BLOCKS[page]))])
def test_each_example_of_a_page_runs_after_its_first(page, number, request, tmp_path, monkeypatch):
    block = BLOCKS[page][number]
    for library in re.findall(r"^import (\w+)", block, re.MULTILINE):
        request.getfixturevalue("cupy") if library == "cupy" else pytest.importorskip(library)
    monkeypatch.chdir(tmp_path)
    assert "assert " in block
    exec(BLOCKS[page][0] + block, {})
