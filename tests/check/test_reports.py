"""Suppressions and SARIF, on events at made-up places."""

from urllib.parse import unquote, urljoin

import pytest

REFUSAL = {"name": "cudaMemcpyToSymbol", "status": 13, "call_refused": {"reason": "a {brace}"}}
LEAK = {"name": "cudaMallocArray", "array_created": {"handle": 1, "shape": {"extent": [7, 5, 0]}}}


def events_at(*places):
    """An error and a warning at each (file, line)."""
    events = []
    for site, (file, line) in enumerate(places, 1):
        made = LEAK | {"array_created": LEAK["array_created"] | {"handle": site}}
        events += [{"site": site, "at": {"file": file, "line": line}}, REFUSAL | {"site": site}, made | {"site": site}]
    return [*events, {"exiting": None}]


PLACES = [("/p/src/a.cu", 1), ("/p/src/old/a.cu", 2), ("/p/src/bold/ba.cpp", 3), ("/usr/lib/libx.so+0x1f,0x2e", 0)]


@pytest.mark.parametrize(
    ("pattern", "lines"),
    [
        ("a.cu", {1, 2}),
        ("old", {2}),
        ("old/", {2}),
        ("src/*.cu", {1}),
        ("*.cpp", {3}),
        ("/p/src", {1, 2, 3}),
        ("/src", set()),
        ("libx.so", {0}),
        ("./p/src/old", {2}),
        ("./src", set()),
    ],
)
def test_a_suppression_covers_whole_names_from_any_folder_on(replay, pattern, lines):
    findings, printed = replay(events_at(*PLACES), "--suppress", pattern, cwd="/")
    assert sorted(finding["line"] for finding in findings) == sorted(2 * list({0, 1, 2, 3} - lines))
    assert (f"; {2 * len(lines)} suppressed" in printed) == bool(lines)


def test_a_suppression_with_a_rule_leaves_the_files_other_findings(replay):
    findings, printed = replay(events_at(*PLACES[:2]), "--suppress", "leak:old", "--suppress", "failed_call:src/a.cu")
    assert [(finding["rule"], finding["line"]) for finding in findings] == [("failed_call", 2), ("leak", 1)]
    assert printed.endswith("texspan: 1 error and 1 warning; 2 suppressed\n")


def test_sarif_has_each_finding_at_a_uri_that_leads_to_its_file(report_of, replay, tmp_path):
    root = tmp_path / "a project"
    root.mkdir()
    files = [f'{root}/src/é #1:"50%".cu', "/elsewhere/b.cu", "/usr/lib/libx.so"]
    events = events_at((files[0], 7), (files[1], 9), (files[2] + "+0x1f", 0))
    sarif = report_of("sarif", events, cwd=root)[0]
    (run,) = sarif["runs"]
    assert sarif["version"] == "2.1.0"
    assert [(result["ruleId"], result["level"]) for result in run["results"]] == [
        (finding["rule"], finding["severity"]) for finding in replay(events)[0]
    ]
    assert {result["ruleId"] for result in run["results"]} <= {rule["id"] for rule in run["tool"]["driver"]["rules"]}
    assert "a {{brace}}" in run["results"][0]["message"]["text"]

    places = [result["locations"][0]["physicalLocation"] for result in run["results"][:3]]
    assert [place.get("region") for place in places] == [{"startLine": 7}, {"startLine": 9}, None]
    inside = places[0]["artifactLocation"]
    assert inside["uri"] == "src/%C3%A9%20%231%3A%2250%25%22.cu"
    base = run["originalUriBaseIds"][inside["uriBaseId"]]["uri"]
    uris = [urljoin(base, place["artifactLocation"]["uri"]) for place in places]
    assert [unquote(uri) for uri in uris] == [f"file://{file}" for file in files]
