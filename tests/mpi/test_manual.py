"""The examples of the README and of the pages on tracing, crashes, viewing and clusters, taken from those pages."""
import json
import re
from pathlib import Path

import pytest

from archive import Archive
from hangs import Job, kill_job
from jobs import COMMTRAIL, PREFIX, SOURCE, finish, run, site, skip_if_vite_may_hang
from manual import Terminal, examples, sections

README, TRACING, HANGS = "README.md", "docs/tracing.md", "docs/hangs-and-crashes.md"
VIEWING, CLUSTERS = "docs/viewing.md", "docs/clusters.md"


@pytest.fixture
def terminal(tmp_path: Path) -> Terminal:
    return Terminal(tmp_path)


def readme_lines(command: str) -> list[str]:
    return [line for line in examples(README, "Commtrail")[1].splitlines() if line.startswith(f"commtrail {command} ")]


def readme_line(command: str) -> str:
    [line] = readme_lines(command)
    return line


@pytest.mark.once
def test_no_example_is_left_out() -> None:
    found = {(page, heading): len(examples(page, heading))
             for page in [README, TRACING, HANGS, VIEWING, CLUSTERS] for heading in sections(page)}
    assert {place: count for place, count in found.items() if count} == {
        (README, "Commtrail"): 3,  # tests/portability runs the first and the last.
        (TRACING, "Three ways to start"): 1,
        (TRACING, "Annotations"): 1,  # test_installation.py runs it.
        (TRACING, "The size of a trace"): 1, (VIEWING, "The report as a page"): 1,
        (HANGS, "Where is my job?"): 1, (HANGS, "After a crash"): 1, (HANGS, "Running out of room"): 1,
        (CLUSTERS, "Clusters"): 2, (CLUSTERS, "After a crash"): 1}


@pytest.mark.once
def test_links_lead_to_a_page_and_a_heading() -> None:
    for page in [SOURCE / README, SOURCE / "CHANGELOG.md", *SOURCE.glob("docs/*.md")]:
        for file, anchor in re.findall(r"[^[]\]\((?!http)([^)# ]*)#?([^) ]*)\)", page.read_text()):
            target = page.parent / file if file else page
            assert target.exists(), f"{page.name} links to {file}"
            anchors = [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-")
                       for heading in (sections(str(target)) if anchor else [""])]
            assert anchor in anchors, f"{page.name} links to {file}#{anchor}"


@pytest.mark.once
@pytest.mark.alone
def test_the_readme_finds_an_imbalance(terminal: Terminal) -> None:
    terminal.type(readme_line("run"), FAULT="imbalance")
    text, with_page = (terminal.type(line).stdout for line in readme_lines("report"))
    finding = rf"1\. Rank 1 sleeps .* in main .*\n.* wait .* in MPI_Barrier at main \({site('solver.c', 'barrier')}\)"
    assert re.search(finding, text) and re.search(finding, with_page)
    assert site("solver.c", "barrier") in (terminal.folder / "report.html").read_text()


def test_the_readme_finds_a_deadlock(terminal: Terminal) -> None:
    job = Job(terminal.start(readme_line("run"), FAULT="deadlock"), terminal.folder / "t")
    try:
        job.await_deadlock()
        answer = terminal.type(readme_line("status"), status=1).stdout
    finally:
        job.process.terminate()
    assert "DEADLOCK: ranks 0-1" in answer and site("solver.c", "send") in answer
    assert "DEADLOCK: ranks 0-1" in finish(job.process).stderr


@pytest.mark.once
def test_the_readme_finds_the_last_calls_before_a_crash(terminal: Terminal) -> None:
    assert terminal.type(readme_line("run"), status=None, FAULT="crash").returncode != 0
    calls = [line for line in terminal.type(readme_line("print")).stdout.splitlines() if " rank 1 " in line]
    assert site("solver.c", "sum") in calls[-1] and sum("Allreduce" in line for line in calls) == 3


@pytest.mark.parametrize("way", range(3))
def test_three_ways_to_start(terminal: Terminal, way: int) -> None:
    line = examples(TRACING, "Three ways to start")[0].splitlines()[way]
    assert "t/traces.otf2" in terminal.type(line.replace("PREFIX", str(PREFIX))).stderr
    assert Archive(terminal.folder / "t").calls(3)["MPI_Allreduce"] == 4


@pytest.mark.once
def test_a_profile_and_its_page(terminal: Terminal) -> None:
    assert "MPI_Allreduce" in terminal.type(examples(TRACING, "The size of a trace")[0]).stdout
    terminal.type(examples(VIEWING, "The report as a page")[0].replace(" t ", " p "))
    assert (terminal.folder / "report.html").stat().st_size > 0


@pytest.mark.once
def test_the_manual_has_every_option_of_run() -> None:
    in_help = set(re.findall(r"^  (?:-\w,)?(--[\w-]+)", run(COMMTRAIL, "run", "--help").stdout, re.MULTILINE))
    assert set(re.findall(r"`(--[\w-]+)", sections(TRACING)["Options"])) == in_help - {"--help"}


@pytest.mark.once
def test_where_is_my_job(terminal: Terminal) -> None:
    def without_times_and_lines(text: str) -> str:
        return re.sub(r"solver.c:\d+| for [\d.]+ \w+", "", text)

    command, _, shown = examples(HANGS, "Where is my job?")[0].removeprefix("$ ").partition("\n")
    job = Job(terminal.start("commtrail run -o t mpiexec -n 4 ./solver", FAULT="deadlock"), terminal.folder / "t")
    try:
        status = job.until(lambda now: now["blocked"] == [2, 3] and
                           all(rank["waits_for"] == [0, 1] for rank in now["ranks"][2:]))
        printed = terminal.type(command, status=1).stdout
    finally:
        kill_job(job.process)
    assert without_times_and_lines(printed) == without_times_and_lines(shown.replace("2-63", "2-3"))
    listed = "".join(re.findall(r"^\| (`.*?) \|", sections(HANGS)["Where is my job?"], re.MULTILINE))
    assert set(re.findall(r"(\w+)`", listed)) == {*status, *status["ranks"][0]}


@pytest.mark.once
def test_recovering_by_hand_and_elsewhere(terminal: Terminal) -> None:
    terminal.type("mpiexec -n 2 commtrail run -o t ./solver", status=None, FAULT="crash")
    terminal.type(examples(HANGS, "Running out of room")[0].replace("/elsewhere", "elsewhere"))
    assert not (terminal.folder / "t/traces.otf2").exists()
    assert site("solver.c", "sum") in terminal.type(examples(HANGS, "After a crash")[0]).stdout
    for folder in ["t", "elsewhere/t"]:
        assert Archive(terminal.folder / folder, partial=True).calls(1)["MPI_Allreduce"] == 3


@pytest.mark.once
def test_viewers(terminal: Terminal) -> None:
    skip_if_vite_may_hang()
    terminal.type(readme_line("run"))
    commands = re.findall(r"`((?:commtrail|vite \S+ -e|otf2-print) [^`]*)`", (SOURCE / VIEWING).read_text())
    printed = terminal.type("\n".join(commands), QT_QPA_PLATFORM="offscreen").stdout
    messages = 8
    assert len(re.findall("^MPI_SEND ", printed, re.MULTILINE)) == messages
    assert (terminal.folder / "out.svg").read_text().count("<polygon") == messages
    events = json.loads((terminal.folder / "t.json").read_text())["traceEvents"]
    assert sum(event["ph"] == "f" for event in events) == messages
    assert (terminal.folder / "report.html").stat().st_size > 0


def cluster_example(terminal: Terminal, heading: str, number: int = 0) -> str:
    """Its scratch folder is the test's own."""
    return examples(CLUSTERS, heading)[number].replace("/tmp", str(terminal.folder / "scratch"))


def test_packs_through_scratch(terminal: Terminal) -> None:
    assert "trace: 4 ranks" in terminal.type(cluster_example(terminal, "Clusters")).stdout
    archive = Archive(terminal.folder / "archive", partial=True)
    assert [archive.calls(rank)["MPI_Allreduce"] for rank in range(4)] == [4, 4, 0, 0]


@pytest.mark.parametrize("fault", ["none", "crash"])
def test_the_batch_script_with_mpiexec_in_place_of_srun(terminal: Terminal, fault: str) -> None:
    terminal.add_command("srun", 'case $1 in --ntasks-per-node=1) shift;; *) set -- -n 2 "$@";; esac; mpiexec "$@"')
    script = "set +e\n" + cluster_example(terminal, "Clusters", 1)
    terminal.type(script, FAULT=fault, WORK=str(terminal.folder), SLURM_NNODES="1")
    terminal.type("commtrail unpack trace -o archive")
    assert Archive(terminal.folder / "archive", partial=True).calls(1)["MPI_Allreduce"] == (4 if fault == "none" else 3)


def test_gathering_after_a_crash(terminal: Terminal) -> None:
    terminal.type("mpiexec -n 4 commtrail run -o trace --scratch scratch ./solver", status=None, FAULT="crash")
    terminal.type(cluster_example(terminal, "After a crash"))
    assert Archive(terminal.folder / "trace", partial=True).calls(1)["MPI_Allreduce"] == 3
    assert list(terminal.folder.glob("scratch/*")) == []
