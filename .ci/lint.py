#!/usr/bin/env python3
"""Checks the format of every source file and lints it: lint.py [--fix] [FILE...]. Needs a configured build/."""

import argparse
import json
import os
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
TOOLS = Path(sys.executable).parent
UNITS = {".c", ".cpp", ".cu"}
HEADERS = {".h", ".hpp", ".cuh"}


def run(tool: str, *arguments: str | Path) -> bool:
    result = subprocess.run([TOOLS / tool, *arguments], cwd=ROOT, capture_output=True, text=True)
    if result.returncode != 0:
        print(result.stdout + result.stderr, flush=True)
    return result.returncode == 0


def clang_flags(command: str, source: Path) -> list[str]:
    """Keeps the include paths and definitions of a g++ or nvcc command line, which clang cannot read whole."""
    compiler, *words = shlex.split(command)
    flags = ["-std=c17" if source.suffix == ".c" else "-std=c++20", "-Wall", "-Wextra"]
    for word, following in zip(words, [*words[1:], ""], strict=True):
        if word in ("-isystem", "-include") and "cmake_pch" not in following:
            flags += [word, following]
        elif word.startswith("-isystem="):
            flags += word.split("=", 1)
        elif word.startswith(("-I", "-D")):
            flags.append(word)
    if Path(compiler).name == "nvcc":
        toolkit = Path(compiler).parent.parent
        flags += ["-xcuda", "--cuda-host-only", "-nocudalib", f"--cuda-path={toolkit}", "-Wno-unknown-cuda-version"]
        flags += ["-isystem", f"{toolkit}/include/cccl"]
    return flags


def tidy(files: list[Path]) -> bool:
    database = json.loads((ROOT / "build" / "compile_commands.json").read_text())
    commands = {Path(entry["file"]): entry["command"] for entry in database}

    def check(source: Path) -> bool:
        return run("clang-tidy", "--quiet", source, "--", *clang_flags(commands[source], source))

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return all(list(pool.map(check, [file for file in files if file in commands])))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fix", action="store_true", help="only format, in place")
    parser.add_argument("files", nargs="*", type=Path)
    options = parser.parse_args()
    listing = ["git", "ls-files", "--cached", "--others", "--exclude-standard", "--", *options.files]
    files = [ROOT / name for name in subprocess.check_output(listing, cwd=ROOT, text=True).splitlines()]
    native = [file for file in files if file.suffix in UNITS | HEADERS and file.exists()]
    python = [file for file in files if file.suffix in (".py", ".pyi") and file.exists()]
    typed = [file for file in python if not file.is_relative_to(ROOT / "tests")]

    passed = []
    if native:
        passed.append(run("clang-format", *(["-i"] if options.fix else ["--dry-run", "--Werror"]), *native))
    if python:
        passed.append(run("ruff", "format", *([] if options.fix else ["--diff"]), *python))
        passed.append(run("ruff", "check", *(["--fix"] if options.fix else []), *python))
    if not options.fix:
        passed.append(not typed or run("mypy", *typed))
        passed.append(tidy(native))
    print("lint: clean" if all(passed) else "lint: failed")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
