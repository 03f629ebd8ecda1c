"""The cases of cases/, and their recorded events: `python3 cases.py BUILD` records them again on a GPU."""

import gzip
import json
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parent.parent
RECORDING = HERE / "events.jsonl.gz"


@dataclass(frozen=True)
class Case:
    name: str
    file: str
    first_line: int
    alone: bool
    is_idiom: bool
    # (severity, rule, lines after the first)
    marks: frozenset

    def expected(self, form):
        return self.marks if form == "faulty" or self.is_idiom else frozenset()


def read_cases():
    for path in sorted((HERE / "cases").iterdir()):
        text = path.read_text()
        for match in re.finditer(r"^(CASE|CASE_ALONE|IDIOM)\((\w+)\).*?^}", text, re.MULTILINE | re.DOTALL):
            marks = frozenset(
                (severity, rule, offset)
                for offset, line in enumerate(match[0].splitlines())
                for severity, rule in re.findall(r"(error|warning): (\w+)", line.partition("//")[2])
            )
            first_line = text.count("\n", 0, match.start()) + 1
            yield Case(match[2], path.name, first_line, match[1] == "CASE_ALONE", match[1] == "IDIOM", marks)


CASES = {case.name: case for case in read_cases()}
# Starting CUDA is slow, so the cases of a file share a process. Each batch maps its cases to their first lines.
BATCHES = {}
for each in CASES.values():
    for form in ["correct"] if each.is_idiom else ["faulty", "correct"]:
        BATCHES.setdefault((each.name if each.alone else each.file, form), {})[each.name] = each.first_line


def program_of(build, batch):
    by_reference = CASES[next(iter(batch))].file == "references.cu"
    return build / "bin" / ("check_reference_cases" if by_reference else "check_cases")


def findings_by_case(findings, batch):
    """Gives each finding to the case that it lies in, and adds its `mark`."""
    found = {name: [] for name in batch}
    for finding in findings:
        earlier = [name for name, line in batch.items() if line <= finding["line"]]
        assert earlier and Path(finding["file"]).name == CASES[earlier[-1]].file, finding
        mark = (finding["severity"], finding["rule"], finding["line"] - batch[earlier[-1]])
        found[earlier[-1]].append(finding | {"mark": mark})
    return found


def read_recording():
    with gzip.open(RECORDING, "rt") as lines:
        return [json.loads(line) for line in lines]


def record(build, batch, form):
    with tempfile.NamedTemporaryFile("r") as log:
        command = [build / "bin/check_log", "record", log.name, program_of(build, batch), form, *batch]
        result = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, text=True)
        events = [json.loads(line) for line in log]
    return {"batch": batch, "form": form, "status": result.returncode, "output": result.stdout, "events": events}


if __name__ == "__main__":
    folder = Path(sys.argv[1]).resolve()
    with ThreadPoolExecutor(8) as pool:
        runs = [pool.submit(record, folder, batch, form) for (_, form), batch in BATCHES.items()]
    text = "".join(json.dumps(run.result(), separators=(",", ":")) + "\n" for run in runs)
    RECORDING.write_bytes(gzip.compress(text.encode(), mtime=0))
