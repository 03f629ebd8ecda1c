"""The rules and the report, on events that were recorded on a GPU. cases.py says how to record them again."""

import re

import pytest
from cases import BATCHES, CASES, ROOT, findings_by_case, read_recording

RUNS = read_recording()


@pytest.fixture(scope="module")
def found(replay):
    """The findings of each case's faulty form, and of each idiom."""
    by_case = {}
    for run in RUNS:
        for case, findings in findings_by_case(replay(run["events"])[0], run["batch"]).items():
            by_case.setdefault(case, []).extend(findings)
    return by_case


def events_of(case):
    return next(run["events"] for run in RUNS if run["form"] == "faulty" and case in run["batch"])


@pytest.mark.parametrize(("group", "form"), BATCHES)
def test_cases_get_their_marked_findings_at_their_lines_and_no_other(replay, group, form):
    (run,) = (run for run in RUNS if run["form"] == form and list(run["batch"]) == list(BATCHES[group, form]))
    assert form == "faulty" or run["status"] == 0, run["output"]
    found = findings_by_case(replay(run["events"])[0], run["batch"])
    marks = {case: {finding["mark"] for finding in findings} for case, findings in found.items()}
    assert marks == {case: CASES[case].expected(form) for case in run["batch"]}


def test_every_faulty_form_has_a_finding_and_no_idiom_an_error():
    for case in CASES.values():
        assert "error" not in {mark[0] for mark in case.marks} if case.is_idiom else case.marks, case.name


# Each case of a texture or surface object whose reference form is not the same.
UNLIKE_BY_REFERENCE = {
    # cudaBindTexture stops at the end of the allocation.
    "linear_texture_too_long": {("warning", "device_overrun")},
    "texture_longer_than_its_memory": {("warning", "device_overrun")},
    # The driver takes a reference's garbage, so the launch goes ahead.
    "texture_descriptor_not_zeroed": {("warning", "descriptor")},
    # A reference is not destroyed, and a queued kernel keeps its binding.
    "texture_destroyed_before_its_launch": {("warning", "not_bound")},
    "texture_destroyed_while_queued": None,
    "textures_never_destroyed": None,
    # Nor is it a kernel's argument.
    "count_that_equals_a_handle": None,
    "sampled_through_a_member_when_partly_written": None,
}


def test_each_case_of_a_texture_object_has_a_reference_form_with_the_same_findings(found):
    def rules_of(case):
        return {(finding["severity"], finding["rule"]) for finding in found[case]} if case in found else None

    def is_about_an_object(finding):
        return re.search("Texture|Surface", finding["call"]) or "seems to be given" in finding["message"]

    objects = [
        name
        for name, case in CASES.items()
        if case.file in ("objects.cpp", "kernels.cu") and any(map(is_about_an_object, found[name]))
    ]
    assert len(objects) > 25
    expected = {name: UNLIKE_BY_REFERENCE.get(name, rules_of(name)) for name in objects}
    assert {name: rules_of(f"{name}_by_reference") for name in objects} == expected


@pytest.mark.parametrize(
    ("case", "phrases"),
    [
        ("pitch_of_the_whole_volume_into_a_read_only_texture", ["pitch is 1680 bytes", "use 112", "opengl.cpp:"]),
        ("depth_as_ysize", ["is 3 rows, the same as the depth", "Use 5"]),
        ("flat_upload_to_a_volume", ["612 of", "1836 bytes", "51 x 3 x 3 texels", "pitch of 204"]),
        ("pitch_from_the_wrong_axis", ["pitch is 12 bytes", "needs 20", "180 bytes, allocated at main.cpp:"]),
        ("staging_sized_in_elements_and_never_filled", ["3 bytes wide", "only a memset", "rows 12 bytes wide"]),
        ("layers_into_one_sub_resource_left_mapped", ["extent is 7 x 7 x 5", "extent of 7 x 5 x 3", "never unmapped"]),
        ("one_host_row_for_many", ["416 bytes", "52 bytes, allocated at kernels.cu:", "1 of the 8 rows"]),
        ("past_a_local_array", ["32 bytes", "`row` of 28 bytes"]),
        ("past_a_static_array", ["ends after 24", "`table` of 28 bytes"]),
        ("axes_reversed", ["7 x 5 x 3", "3 x 5 x 7", "swapped"]),
        ("axis_too_long", ["70001", "16384"]),
        ("texture_rows_unaligned", ["400 bytes", "multiple of 32", "416"]),
        ("sampled_through_a_member_when_partly_written", ["`fetch_member`", "168 of 420 bytes", "texel (0, 3, 0)"]),
        ("sampled_with_a_quarter_of_each_row", ["160 of 640 bytes", "Multiply it by 4", "`take`"]),
        ("texture_size_in_elements", ["size is 36", "texel 9 on", "Use 144"]),
        ("row_pointers_as_a_matrix", ["holds pointers", "end after 40", "end after 120", "one block"]),
        ("local_row_pointers_as_a_matrix", ["holds pointers", "`matrix` of 40 bytes"]),
        ("past_a_symbol", ["24 bytes from byte 8 of `weights`, which has 28"]),
        ("grid_and_block_swapped", ["`take`", "45 x 37 x 1", "1024"]),
        ("texture_base_unaligned_by_reference", ["12 bytes past", "offset that the bind can return"]),
        ("linear_filter_of_integers_by_reference", ["`bytes` stop the launch of `read_bytes` at references.cu:"]),
        ("reference_to_floats_over_bytes", ["`image`", "1 channel of 32-bit float", "1 channel of 8-bit unsigned"]),
        ("array_past_the_import", ["2806804 bytes", "ends after 2097152"]),
        ("levels_past_the_import", ["2 levels", "983040 bytes from byte 1310720"]),
    ],
)
def test_a_finding_gives_the_numbers_and_the_values_that_work(found, case, phrases):
    messages = " ".join(finding["message"] for finding in found[case])
    assert [phrase for phrase in phrases if phrase not in messages] == [], messages


def test_warnings_and_only_warnings_say_that_they_are_guesses(found):
    for finding in (finding for findings in found.values() for finding in findings):
        assert ("This is a guess" in finding["message"]) == (finding["severity"] == "warning")


def test_a_repeat_is_counted_and_printed_once(found, replay):
    (finding,) = found["past_a_heap_block"]
    assert (finding["call"], finding["count"]) == ("cudaMemcpy", 3)
    printed = replay(events_of("past_a_heap_block"))[1]
    assert printed.count(f"copies.cpp:{finding['line']}: error: cudaMemcpy [host_overrun]\n") == 1
    assert f"copies.cpp:{finding['line']}: [host_overrun] happened 3 times" in printed


def test_a_disabled_rule_goes_and_the_others_stay(replay):
    events = events_of("pitch_in_elements")
    everything = replay(events)[0]
    others = [finding for finding in everything if finding["rule"] != "pitch"]
    assert replay(events, "--disable", "pitch")[0] == others != everything


def test_a_process_that_does_not_exit_normally_has_no_leaks(replay):
    events = events_of("array_left_to_a_reset")
    assert replay([event for event in events if "exiting" not in event])[0] == []


def test_garbage_sizes_give_an_error_and_do_not_wrap_around(replay):
    for extent in ([2**64 - 1, 1, 1], [2**32, 2**32, 1], [4, 2**62 + 1, 2**62 + 1]):
        side = {"pointer": 4096, "pitch": extent[0], "slice_rows": extent[1]}
        events = [
            {"name": "cudaMalloc", "memory_allocated": {"pointer": 4096, "extent": [512, 1, 1]}},
            {"name": "cudaMemset3D", "transfer": {"dimensions": 3, "is_memset": True, "to": side, "extent": extent}},
        ]
        assert [finding["rule"] for finding in replay(events)[0]] == ["device_overrun"]


def test_a_launch_with_no_code_for_the_gpu_says_so(replay):
    (finding,) = replay([{"name": "cudaLaunchKernel", "status": 209, "launch_refused": {"kernel": "blur"}}])[0]
    assert "`blur`" in finding["message"] and "no code for this GPU" in finding["message"]


def test_a_context_on_a_software_renderer_is_named(replay):
    settings = {"vendor": "Mesa", "renderer": "llvmpipe (LLVM 15.0.6, 256 bits)"}
    (finding,) = replay([{"name": "cudaGraphicsGLRegisterImage", "status": 304, "registered": settings}])[0]
    assert finding["rule"] == "gl_context" and "llvmpipe" in finding["message"]


def test_running_out_of_memory_is_no_finding(replay):
    shape = {"extent": [16384, 16384, 16384], "format": {"type": 2, "bits": [32, 0, 0, 0]}}
    assert replay([{"name": "cudaMalloc3DArray", "status": 2, "array_created": {"shape": shape}}])[0] == []


def test_every_rule_has_a_case_and_a_row_in_the_manual(texspan):
    rules = set(
        re.search(r"\{(.*?)\}", texspan("check", "--disable", "?", "--", "true", status=2).stderr)[1].split(",")
    )
    assert {rule for case in CASES.values() for _, rule, _ in case.marks} == rules
    assert set(re.findall(r"^\| `(\w+)` \|", (ROOT / "docs/check.md").read_text(), re.MULTILINE)) == rules


def test_the_recording_names_no_folder():
    assert not [event for run in RUNS for event in run["events"] if "/" in event.get("at", {}).get("file", "")]
