"""The programs in tests/compatibility pass, and use all that is public, so that no release can drop it unnoticed."""

import ast
import dataclasses
import importlib
import inspect
import runpy
from pathlib import Path

import pytest

RELEASES = Path(__file__).resolve().parents[1] / "compatibility"
MODULES = {"numpy": ["texspan", "texspan.ndimage"], "torch": ["texspan.torch"]}


def public_members(module):
    """Each name of the module and of its classes, with its owner."""
    for name in dir(module):
        yield module, name
        if inspect.isclass(kind := getattr(module, name)):
            members = {*dir(kind), *inspect.get_annotations(kind)}
            yield from ((kind, member) for member in members if not member.startswith("_"))


def watched(function, unused):
    """Adds to `unused` each way to pass each parameter. The function that it returns removes those of its calls."""
    parameters = inspect.signature(function).parameters.values()
    by_position = [f"{function.__qualname__}: {each.name} by position" for each in parameters]
    by_name = {each.name: f"{function.__qualname__}: {each.name} by name" for each in parameters if each.name != "self"}
    unused.update(by_name.values())
    unused.update(way for way, each in zip(by_position, parameters, strict=True) if each.kind != each.KEYWORD_ONLY)

    def call(*arguments, **keywords):
        unused.difference_update(by_position[: len(arguments)], map(by_name.get, keywords))
        return function(*arguments, **keywords)

    return call


@pytest.mark.parametrize("library", MODULES)
def test_the_programs_pass_and_use_every_public_name_and_parameter(library, monkeypatch):
    pytest.importorskip(library)
    unused = set()
    for module in map(importlib.import_module, MODULES[library]):
        for owner, name in list(public_members(module)):
            unused.add(name)
            member = getattr(owner, name, None)
            if inspect.isfunction(member):
                monkeypatch.setattr(owner, name, watched(member, unused))
            elif inspect.isclass(member) and not dataclasses.is_dataclass(member):
                monkeypatch.setattr(member, "__init__", watched(member.__init__, unused))
    assert len(unused) > 40
    for program in sorted(RELEASES.glob(f"*/with_{library}.py")):
        runpy.run_path(str(program))
        for node in ast.walk(ast.parse(program.read_text())):
            unused -= {getattr(node, "attr", None), node.name if isinstance(node, ast.alias) else None}
    assert unused == set()


@pytest.mark.parametrize("library", MODULES)
def test_a_module_lists_what_it_defines_for_users_and_nothing_that_it_imports(library):
    pytest.importorskip(library)
    for module in map(importlib.import_module, MODULES[library]):
        defined = {name for name, value in vars(module).items() if getattr(value, "__module__", "") == module.__name__}
        assert {name for name in defined if not name.startswith("_")} <= set(module.__all__)
        assert set(dir(module)) - {"__version__"} == set(module.__all__)


def test_no_other_module_looks_public():
    folder = Path(importlib.import_module("texspan").__file__).parent
    assert {file.stem for file in folder.glob("[!_]*.py")} == {"ndimage", "torch"}
