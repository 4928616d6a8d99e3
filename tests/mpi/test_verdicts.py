"""commtrail check names each planted fault at its line, and finds nothing in the correct twins."""
from __future__ import annotations

import json
import re
from pathlib import Path
from typing import Any, NamedTuple

import pytest

from jobs import COMMTRAIL, PROGRAMS, Word, build, record, run, skip_if_errors_do_not_end_the_job

WARNINGS = {"loose_type", "message_race"}


class Planted(NamedTuple):
    scenario: str
    is_fatal: bool
    kind: str
    site: str
    message: str


def planted_faults() -> list[Planted]:
    faults, function = [], ""
    for number, line in enumerate((PROGRAMS / "twins.c").read_text().splitlines(), 1):
        if start := re.match(r"static \w+ (\w+)\(", line):
            function = start[1]
        if mark := re.match(r" +// (fatal )?(\w+): (.*)", line):
            faults.append(Planted(function, bool(mark[1]), mark[2], f"twins.c:{number + 1}", mark[3]))
    return faults


def verdict(trace: Path, *options: Word, status: int | None) -> Any:
    return json.loads(run(COMMTRAIL, "check", "--json", trace, *options, status=status).stdout)


@pytest.fixture(scope="module")
def faulty(tmp_path_factory: pytest.TempPathFactory) -> Path:
    trace = tmp_path_factory.mktemp("faulty") / "t"
    record(trace, 3, build("twins.c"), "wrong")
    return trace


def test_each_fault_that_mpi_survives_is_found_at_its_line(faulty: Path) -> None:
    found = {(each["kind"], each["site"]): each for each in verdict(faulty, status=1)["findings"]}
    planted = {(fault.kind, fault.site): fault for fault in planted_faults() if not fault.is_fatal}
    assert found.keys() == planted.keys()
    for key, finding in found.items():
        assert re.search(planted[key].message, finding["message"]), finding["message"]
        assert finding["severity"] == ("warning" if finding["kind"] in WARNINGS else "error")


def test_the_correct_twins_have_no_finding(tmp_path: Path) -> None:
    record(tmp_path / "t", 3, build("twins.c"), "right")
    result = verdict(tmp_path / "t", "--strict", status=0)
    assert (result["findings"], result["notes"]) == ([], [])


@pytest.mark.parametrize("fault", [pytest.param(each, id=each.scenario) for each in planted_faults() if each.is_fatal])
def test_a_fault_is_found_even_if_mpi_ends_the_job_over_it(fault: Planted, tmp_path: Path) -> None:
    skip_if_errors_do_not_end_the_job()
    record(tmp_path / "t", 3, build("twins.c"), "wrong", fault.scenario, status=None)
    findings = verdict(tmp_path / "t", status=1)["findings"]
    aftermath = ("gap", "unfinished_call", "unfinished_request", "collective_missing")
    [finding] = [each for each in findings if each["kind"] not in aftermath]
    assert (finding["kind"], finding["site"]) == (fault.kind, fault.site)
    assert re.search(fault.message, finding["message"]), finding["message"]


@pytest.mark.once
def test_a_finding_has_the_call_paths_of_both_sides(faulty: Path) -> None:
    [finding] = [each for each in verdict(faulty, status=1)["findings"] if each["path"][0]["function"] == "send_with"]
    [partner] = finding["partners"]
    assert (finding["rank"], finding["count"], partner["rank"], partner["function"]) == (0, 1, 1, "MPI_Recv")
    assert [frame["function"] for frame in partner["path"][:2]] == ["types_of_messages", "main"]
    assert "MPI_Recv of rank 1 is called from main" in run(COMMTRAIL, "check", faulty, status=1).stdout


@pytest.mark.once
def test_warnings_fail_only_a_strict_check_and_findings_can_be_suppressed(faulty: Path) -> None:
    everything = verdict(faulty, status=1)["findings"]
    errors = [word for each in everything if each["severity"] == "error" for word in ("--suppress", each["kind"])]
    result = verdict(faulty, *errors, status=0)
    assert {each["kind"] for each in result["findings"]} == WARNINGS
    assert result["suppressed"] == len(everything) - len(result["findings"])
    assert "No errors and 3 warnings (" in run(COMMTRAIL, "check", faulty, "--strict", *errors, status=1).stdout

    def left_out(rule: str) -> set[str]:
        kept = verdict(faulty, "--suppress", rule, status=None)["findings"]
        return {each["site"] for each in everything if each not in kept}

    overlaps = {each["site"] for each in everything if each["kind"] == "buffer_overlap"}
    assert left_out("*:buffers") == left_out("buffer_*:main") == left_out("buffer overlap:twin?.c") == overlaps
    assert len(left_out("buffer_overlap:MPI_Sendrecv")) == 1
    assert left_out("buffer_overlap:races") == set()
    assert "did you mean message_race?" in run(COMMTRAIL, "check", faulty, "--suppress", "mesage_race", status=2).stderr


@pytest.mark.once
def test_findings_in_a_library_without_debug_information_are_suppressed_by_its_name(tmp_path: Path) -> None:
    record(tmp_path / "t", 3, build("twins.c", "-g0", name="bare-twins"), "wrong", "buffers")
    assert verdict(tmp_path / "t", "--suppress", "buffer_overlap:bare-*", status=0)["suppressed"] == 6
    assert verdict(tmp_path / "t", "--suppress", "buffer_overlap:libother*", status=1)["suppressed"] == 0
