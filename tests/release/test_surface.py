"""Whatever is public is used by a program in tests/compatibility, so that no later release can drop it unnoticed."""

import os
import re
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest

ROOT = Path(__file__).resolve().parents[2]


def used_in(*patterns):
    files = [file for pattern in patterns for file in (ROOT / "tests" / "compatibility").rglob(pattern)]
    return "\n".join(re.sub(r"(//|# ).*", "", file.read_text()) for file in files)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    """Doxygen's account of each class, namespace and file."""
    if not shutil.which("doxygen"):
        pytest.skip("needs doxygen")
    folder = tmp_path_factory.mktemp("reference")
    subprocess.run(["doxygen", "docs/Doxyfile"], cwd=ROOT, env=os.environ | {"TEXSPAN_DOCS": folder}, check=True)
    files = [file for kind in ("class*", "struct*", "namespace*", "*_8hpp") for file in folder.glob(f"xml/{kind}.xml")]
    return [ElementTree.parse(file).find("compounddef") for file in files]


def test_the_reference_shows_inherited_members_and_nothing_internal(reference):
    members = {entry.findtext("compoundname"): {name.text for name in entry.iter("name")} for entry in reference}
    assert {"flipped", "data"} <= members["texspan::view"]
    assert {"native_handle", "sampler"} <= members["texspan::basic_texture"]
    assert not any("run_copy" in names for names in members.values())


def test_every_public_name_and_header_is_used(reference):
    code = used_in("*.cpp", "*.cu")
    names = set()
    for entry in reference:
        if entry.get("kind") == "file":
            assert f"<{entry.find('location').get('file')}>" in code
        elif entry.get("prot") == "private":
            continue
        elif entry.get("kind") != "namespace" and "detail" not in entry.findtext("compoundname"):
            names.add(entry.findtext("compoundname").split("<")[0].split("::")[-1])
        for member in entry.iterfind("sectiondef/memberdef[@prot='public']"):
            if member.get("kind") != "friend" and not member.findtext("definition", "").endswith(
                f"::{member.findtext('name')}::{member.findtext('name')}"
            ):
                names.update(name.text for name in member.iter("name"))
    names = {name for name in names if not name.startswith(("operator", "~"))}
    assert len(names) > 200
    assert names - set(re.findall(r"\w+", code)) == set()


def test_every_subcommand_flag_and_named_value_is_used(texspan):
    words = set(re.findall(r"[\w-]+", used_in("*.sh")))
    subcommands = re.findall(r"^  (\w+)", texspan("--help").stdout.split("Subcommands:")[1], re.MULTILINE)
    assert "resample" in subcommands
    for subcommand in subcommands:
        forms = re.findall(r"^  (-\S+) (\S*)", texspan(subcommand, "--help").stdout, re.MULTILINE)
        flags = {flag for names, _ in forms for flag in names.split(",")}
        values = {value for _, form in forms for value in re.findall(r"\b[a-z]\w+", form)}
        assert {subcommand, *flags, *values} - words == set()


def test_the_command_includes_no_private_header_of_the_library():
    sources = "".join(file.read_text() for file in (ROOT / "src" / "cli").rglob("*.?pp"))
    assert set(re.findall(r'#include "([^"/]+)', sources)) == {"cli"}
