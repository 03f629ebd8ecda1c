import json
import subprocess

import pytest


@pytest.fixture(scope="session")
def report_of(build, tmp_path_factory):
    """Puts events through the rules, and returns the report in a format, and what was printed."""
    log = tmp_path_factory.mktemp("replay") / "events.jsonl"

    def run(format, events, *flags, **options):
        log.write_text("".join(json.dumps(event) + "\n" for event in events))
        command = [build.resolve() / "bin/check_log", format, log, *flags]
        result = subprocess.run(command, capture_output=True, text=True, **options)
        assert result.returncode == 0, result.stderr
        return json.loads(result.stdout), result.stderr

    return run


@pytest.fixture(scope="session")
def replay(report_of):
    def run(events, *flags, **options):
        report, printed = report_of("json", events, *flags, **options)
        return report["findings"], printed

    return run
