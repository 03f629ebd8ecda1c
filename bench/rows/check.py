"""What `texspan check` costs a program: from its start to its exit, which is mostly CUDA's start, and for each call."""

import json
import statistics
import subprocess
import time
from pathlib import Path

from . import TimingAndCalls, row, run_program

REPEATS = 5


@row("check_speed", 0.67)
def check_speed(build: Path) -> TimingAndCalls:
    program = build / "bin" / "bench_check"

    def alone(*arguments: str) -> float:
        return run_program(program, *arguments)["seconds_per_call"]

    def checked(*arguments: str) -> float:
        command: list[str | Path] = [build / "bin" / "texspan", "check", "--", program, *arguments]
        result = subprocess.run(command, capture_output=True, text=True)
        if result.returncode != 0 or "0 errors and 0 warnings" not in result.stderr:
            raise RuntimeError(f"the checked run failed: {result.stderr.strip()}")
        return float(json.loads(result.stdout)["seconds_per_call"])

    alone()
    checked()
    whole: tuple[list[float], list[float]] = ([], [])
    per_call: tuple[list[float], list[float]] = ([], [])
    for _ in range(REPEATS):
        for side, run in enumerate((checked, alone)):
            start = time.perf_counter()
            run()
            whole[side].append(time.perf_counter() - start)
            per_call[side].append(run("small"))
    median = statistics.median
    return TimingAndCalls(median(whole[0]), median(whole[1]), (median(per_call[0]), median(per_call[1])))
