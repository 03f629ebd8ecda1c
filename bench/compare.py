#!/usr/bin/env python3
"""Measures texspan against its baselines. A ratio is the baseline's median time over ours."""

import argparse
import importlib
import json
import pkgutil
import sys
from fnmatch import fnmatch
from pathlib import Path

import rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, metavar="FILE", help="write {row name: ratio}")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parent.parent / "build")
    parser.add_argument("patterns", nargs="*", default=["*"], help="rows to run, such as 'upload_*'")
    options = parser.parse_args()
    for module in pkgutil.iter_modules(rows.__path__):
        importlib.import_module(f"rows.{module.name}")
    chosen = [row for row in rows.ROWS if any(fnmatch(row.name, pattern) for pattern in options.patterns)]
    if not chosen:
        parser.error(f"no such row; the rows are {', '.join(row.name for row in rows.ROWS)}")

    ratios = {}
    failed = False
    print(f"{'row':<26}{'ours, ms':>12}{'baseline, ms':>14}{'ratio':>9}{'target':>8}")
    for row in chosen:
        try:
            timing = row.measure(options.build.resolve())
        except rows.Unavailable as reason:
            print(f"{row.name:<26}skipped: {reason}", flush=True)
            continue
        except (RuntimeError, AssertionError) as problem:
            print(f"{row.name:<26}FAILED: {problem}", flush=True)
            failed = True
            continue
        ratio = ratios[row.name] = timing.baseline / timing.ours
        verdict = "" if ratio >= row.target else "  missed"
        if isinstance(timing, rows.TimingAndMemory):
            verdict += "  (extra memory {:.3f} MiB, baseline {:.0f})".format(*(n / 2**20 for n in timing.extra_memory))
        if isinstance(timing, rows.TimingAndCalls):
            verdict += "  (a small call {:.1f} microseconds, baseline {:.1f})".format(
                *(n * 1e6 for n in timing.per_call)
            )
        times = f"{timing.ours * 1e3:>12.4f}{timing.baseline * 1e3:>14.4f}"
        print(f"{row.name:<26}{times}{ratio:>9.3f}{row.target:>8g}{verdict}", flush=True)
    if options.json:
        options.json.write_text(json.dumps(ratios, indent=2) + "\n")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
