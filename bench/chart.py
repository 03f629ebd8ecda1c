"""One chart of the benchmark's ratios, for compare.py."""

import json
import math
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

import rows

# A row goes under the first heading that matches it, in that heading's column.
HEADINGS = [
    (0, "Upload, against staging by hand", "*_by_hand"),
    (0, "Copies, against cudaMemcpy3D", "*load_mri upload_tiny upload_small"),
    (0, "Copies, against a flat copy of the bytes", "upload_* download_* *_to_array* array_to_*"),
    (0, "GPU resampling, against CuPy", "resample_linear_* resample_cubic_* resample_host_*"),
    (0, "CPU resampling, against SimpleITK", "resample_cpu_* *_command"),
    (1, "Python on the CPU, against SciPy or OpenCV", "py_cpu_*"),
    (1, "Python on the GPU, against CuPy", "py_*"),
    (1, "Operators, against PyTorch", "torch_* resize_*"),
    (1, "Others, each against its own baseline", "*"),
]
MET, MISSED, NO_TARGET = "#3b7dbf", "#e8710a", "#a6a6a6"
LEGEND = """The baseline's time over texspan's: right of 1× is faster.
A tick marks the target. Orange missed it, and gray has none."""

Groups = dict[str, list[rows.Row]]


def read(files: list[Path]) -> dict[str, float]:
    """The ratios in files that --json wrote. Where several have a row, the last counts."""
    names = {row.name for row in rows.ROWS}
    ratios: dict[str, float] = {}
    for file in files:
        try:
            found = json.loads(file.read_text()).items()
        except (ValueError, AttributeError) as problem:
            raise ValueError(f"{file} is not what --json writes") from problem
        for name, ratio in found:
            if name not in names or not isinstance(ratio, int | float) or not 0 < ratio < math.inf:
                raise ValueError(f"{file}: {name}: {ratio} is not a row and its ratio")
            ratios[name] = ratio
    return ratios


def columns_of(shown: list[rows.Row]) -> list[Groups]:
    columns: list[Groups] = [{}, {}]
    for column, heading, patterns in HEADINGS:
        if group := [row for row in shown if any(fnmatch(row.name, pattern) for pattern in patterns.split())]:
            columns[column][heading] = group
            shown = [row for row in shown if row not in group]
    return [groups for groups in columns if groups]


def draw_row(axes: Any, line: int, row: rows.Row, ratio: float) -> None:
    missed = row.misses(ratio)
    axes.barh(line, ratio - 1, left=1, height=0.7, color=MISSED if missed else MET if row.target else NO_TARGET)
    axes.plot([row.target or math.nan], [line], "k|", markersize=8)
    # Rounding must not make a miss look like its target.
    digits = next(n for n in range(3, 18) if row.misses(float(f"{ratio:.{n}g}")) == missed)
    label = f"  {ratio:.{digits}g}" + (f", missed (target {row.target:g})" if missed else "")
    axes.text(max(ratio, row.target or 1, 1), line, label, va="center", size=9, color=MISSED if missed else "black")
    axes.text(0, line, f"{row.name} ", ha="right", va="center", size=9, transform=axes.get_yaxis_transform())


def draw(chosen: list[rows.Row], ratios: dict[str, float], image: Path) -> None:
    from matplotlib.figure import Figure

    shown = [row for row in chosen if row.name in ratios]
    if not shown:
        raise ValueError("none of the chosen rows has a ratio")
    marks = [1.0, *(ratios[row.name] for row in shown), *(row.target for row in shown if row.target)]
    columns = columns_of(shown)
    lines = max(sum(len(group) + 1 for group in groups.values()) for groups in columns)
    figure = Figure(figsize=(6 * len(columns), 1 + 0.19 * lines), layout="constrained")
    for axes, groups in zip(figure.subplots(1, len(columns), squeeze=False).flat, columns, strict=True):
        axes.set_xscale("log")
        ticks = [0.1, 0.3, 1, 3, 10, 30, 100, 300]
        axes.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
        axes.set(xlim=(min(marks) / 1.3, max(marks) * 2.5), ylim=(lines, -1), yticks=[])
        axes.minorticks_off()
        axes.spines[["left", "top", "right"]].set_visible(False)
        line = 0
        for heading, group in groups.items():
            axes.text(0, line, heading, va="center", size=9, weight="bold", transform=axes.get_yaxis_transform())
            axes.vlines(1, line + 0.5, line + len(group) + 0.5, color="gray", linewidth=0.8)
            for number, row in enumerate(group, line + 1):
                draw_row(axes, number, row, ratios[row.name])
            line += len(group) + 1
    figure.supxlabel(LEGEND, size=10)
    figure.savefig(image, dpi=100)
