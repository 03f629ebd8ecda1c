"""The rows of the benchmark. Each module here registers its own with @row."""

import json
import statistics
import subprocess
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


class Unavailable(Exception):
    """This machine lacks what the row needs."""


@dataclass(frozen=True)
class Timing:
    """Median wall-clock seconds until the data is usable. A row checks that both results agree before it returns."""

    ours: float
    baseline: float


@dataclass(frozen=True)
class TimingAndRange(Timing):
    """With the least and the most ratio of a round."""

    ratios: tuple[float, float]


@dataclass(frozen=True)
class TimingAndMemory(Timing):
    """With the most bytes that each side held beside its result, ours first."""

    extra_memory: tuple[int, int]


@dataclass(frozen=True)
class TimingAndCalls(Timing):
    """With the seconds that one small call takes on each side, ours first."""

    per_call: tuple[float, float]


@dataclass(frozen=True)
class Row:
    name: str
    target: float | None
    measure: Callable[[Path], Timing]

    def misses(self, ratio: float) -> bool:
        return self.target is not None and ratio < self.target


ROWS: list[Row] = []
UNAVAILABLE_EXIT_STATUS = 77


def row(name: str, target: float | None) -> Callable[[Callable[[Path], Timing]], Callable[[Path], Timing]]:
    """Registers a function that takes the build folder. `target` is the least ratio of baseline to ours, if any."""

    def register(measure: Callable[[Path], Timing]) -> Callable[[Path], Timing]:
        ROWS.append(Row(name, target, measure))
        return measure

    return register


def run_program(program: Path, *arguments: str | Path) -> dict[str, float]:
    """Runs a benchmark program, which prints one JSON object, or exits with 77 and says what it lacks."""
    if not program.exists():
        raise Unavailable(f"{program.name} is not built")
    result = subprocess.run([program, *arguments], capture_output=True, text=True)
    if result.returncode == UNAVAILABLE_EXIT_STATUS:
        raise Unavailable(result.stderr.strip())
    if result.returncode != 0:
        raise RuntimeError(f"{program.name} failed: {result.stderr.strip()}")
    figures: dict[str, float] = json.loads(result.stdout)
    return figures


def seconds_of(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def median_seconds(work: Callable[[], object], repeats: int) -> float:
    """Runs `work` once to warm up, then times it."""
    work()
    return statistics.median(seconds_of(work) for _ in range(repeats))


def take_turns(ours: Callable[[], object], baseline: Callable[[], object], rounds: int) -> TimingAndRange:
    """Times one run of each side in each round, after a round to warm up, so that drift in the machine reaches both."""
    _, *pairs = [(seconds_of(ours), seconds_of(baseline)) for _ in range(rounds + 1)]
    ratios = [theirs / own for own, theirs in pairs]
    own, theirs = map(statistics.median, zip(*pairs, strict=True))
    return TimingAndRange(own, theirs, (min(ratios), max(ratios)))
