#!/usr/bin/env python3
"""Measures texspan against its baselines. A ratio is the baseline's median time over ours."""

import argparse
import importlib.util
import json
import pkgutil
import sys
from fnmatch import fnmatch
from pathlib import Path

import chart
import rows


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", type=Path, metavar="FILE", help="write {row name: ratio}")
    parser.add_argument("--build", type=Path, default=Path(__file__).resolve().parent.parent / "build")
    parser.add_argument("--plot", type=Path, metavar="IMAGE", help="draw the ratios; it needs Matplotlib")
    parser.add_argument(
        "--read", type=Path, action="append", metavar="FILE", help="measure nothing, and plot what --json wrote"
    )
    parser.add_argument("patterns", nargs="*", default=["*"], help="rows to run, such as 'upload_*'")
    options = parser.parse_args()
    for module in pkgutil.iter_modules(rows.__path__):
        importlib.import_module(f"rows.{module.name}")
    chosen = [row for row in rows.ROWS if any(fnmatch(row.name, pattern) for pattern in options.patterns)]
    if not chosen:
        parser.error(f"no such row; the rows are {', '.join(row.name for row in rows.ROWS)}")
    if options.plot and not importlib.util.find_spec("matplotlib"):
        parser.error("--plot needs the Python package matplotlib")
    if options.read:
        if not options.plot or options.json:
            parser.error("--read goes with --plot, and without --json")
        try:
            chart.draw(chosen, chart.read(options.read), options.plot)
        except (OSError, ValueError) as problem:
            parser.error(str(problem))
        return 0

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
        verdict = "  missed" if row.misses(ratio) else ""
        if isinstance(timing, rows.TimingAndRange):
            verdict += "  (rounds from {:.1f} to {:.1f})".format(*timing.ratios)
        if isinstance(timing, rows.TimingAndMemory):
            verdict += "  (extra memory {:.3f} MiB, baseline {:.0f})".format(*(n / 2**20 for n in timing.extra_memory))
        if isinstance(timing, rows.TimingAndCalls):
            verdict += "  (a small call {:.1f} microseconds, baseline {:.1f})".format(
                *(n * 1e6 for n in timing.per_call)
            )
        times = f"{timing.ours * 1e3:>12.4f}{timing.baseline * 1e3:>14.4f}"
        print(f"{row.name:<26}{times}{ratio:>9.3f}{row.target or '-':>8}{verdict}", flush=True)
    if options.json:
        options.json.write_text(json.dumps(ratios, indent=2) + "\n")
    if options.plot and ratios:
        chart.draw(chosen, ratios, options.plot)
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
