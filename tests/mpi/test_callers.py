"""Languages, call sites, call paths and annotations."""
import re
import sys
from pathlib import Path

import pytest

from archive import Archive, traced
from jobs import BUILD, PREFIX, PROGRAMS, SOURCE, Word, build, is_debians_mpi, mpiexec, record, run, site
from manual import sections


def annotation_flags() -> list[str]:
    return run("pkg-config", "--cflags", "--libs", PREFIX / "lib/pkgconfig/commtrail.pc").stdout.split()


def story(trace: Archive) -> list[str]:
    """Rank 0's events without times, ids and sites."""
    return [f"{event.kind} {re.sub(r' <[0-9]+>', '', event.line)}" for event in trace.events
            if event.rank == 0 and event.kind != "PROGRAM_BEGIN"]


@pytest.fixture(scope="module")
def in_c(tmp_path_factory: pytest.TempPathFactory) -> Archive:
    return traced(tmp_path_factory.mktemp("c"), 2, "language.c", options=["--all-calls"])


def require_sites_in(source: str, trace: Archive) -> None:
    lines = (PROGRAMS / source).read_text().splitlines()
    astray = 0
    for enter in trace.of("ENTER", rank=0):
        file, _, line = enter.site.rpartition(":")
        # gfortran's line table puts a few calls of module procedures on the program's last line.
        astray += lines[int(line) - 1].startswith("end program")
        assert file == str(PROGRAMS / source) and re.search(f"{enter.call}|^end program", lines[int(line) - 1])
    assert astray <= len(trace.of("ENTER", rank=0)) // 2


def test_annotations_and_sites_in_c(in_c: Archive) -> None:
    require_sites_in("language.c", in_c)
    assert in_c.calls(0)["step"] == 1 and set(in_c.calls(0).values()) == {1}
    value, counter, mark = in_c.of("PARAMETER_INT64", "PARAMETER_STRING", "METRIC", rank=0)[-3:]
    assert (value.call, value.text("Parameter"), value["Value"], mark.text("Value")) == ("step", "cells", -12, "done")
    assert re.search(r'"residual" <\d+>; DOUBLE; 0.25', counter.line)
    assert in_c.properties("tag") == ["5 Halo"]
    assert {function for enter in in_c.of("ENTER") for function, _ in in_c.path(enter)} == {"main"}


@pytest.mark.parametrize("name, source, flags", [
    ("mpif", "language.F90", ["-fallow-argument-mismatch", "-w"]), ("module", "language.F90", ["-DBINDING=mpi"]),
    ("f08", "language.F90", ["-DBINDING=mpi_f08", "-DTYPED"]), ("no-pie", "language.c", ["-no-pie", "-fno-pie", "-O2"]),
    ("cxx", "language.cpp", [])])
def test_every_language_gives_the_same_trace(tmp_path: Path, in_c: Archive, name: str, source: str,
                                             flags: list[str]) -> None:
    fortran = source.endswith("F90")
    record(tmp_path / "t", 2, build(source, *flags, *(annotation_flags() if fortran else []), name=f"language-{name}"),
           options=["--all-calls"])
    trace = Archive(tmp_path / "t")
    assert story(trace) == story(in_c)
    assert trace.properties("tag") == ["5 Halo"]
    require_sites_in(source if fortran else "language.c", trace)


def test_an_annotated_program_runs_untraced(tmp_path: Path) -> None:
    run(*mpiexec(2), build("language.c"), cwd=tmp_path)
    assert list(tmp_path.iterdir()) == []


@pytest.mark.only("openmpi", "Debian's mpi4py is built for Open MPI")
def test_python_which_loads_mpi_late(tmp_path: Path) -> None:
    if not is_debians_mpi():
        pytest.skip("Debian's mpi4py needs Debian's launcher")
    result = record(tmp_path / "t", 2, sys.executable, PROGRAMS / "script.py")
    assert result.stdout == "{'from': 1} [3.0, 3.0, 3.0, 3.0]\n"
    trace = Archive(tmp_path / "t")
    assert [(call, peer, tag) for call, peer, tag, _ in trace.receives(0)] == [("MPI_Mrecv", 1, 3)]
    assert trace.of("MPI_COLLECTIVE_END", call="MPI_Allreduce")[0]["Sent"] == 32


@pytest.mark.parametrize("env", [{}, {"LIBC_CLOSES": "1"}])
def test_plugins_keep_their_sites_after_unloading_and_their_exceptions(tmp_path: Path, env: dict[str, str]) -> None:
    plugins = [build("plugin.cpp", "-shared", "-fPIC", f"-D{name}", name=f"{name}.so") for name in ("FIRST", "SECOND")]
    for depth, folder in ((1, "sites"), (3, "paths")):
        record(tmp_path / folder, 2, build("surroundings.c"), "plugins", *plugins, options=["--call-depth", depth],
               env=env)
        trace = Archive(tmp_path / folder)
        calls = trace.of("ENTER", "CALLING_CONTEXT_ENTER", rank=0, call="MPI_Bcast")
        assert [Path(call.site).name for call in calls] == [site("plugin.cpp", mark) for mark in ("first", "second")]
    contexts = trace.defined("CALLING_CONTEXT")
    callers = [contexts[contexts[call["SOURCE_CODE_LOCATION"]]["Parent"]].text("Region") for call in calls]
    assert callers == ["work", "work"]


@pytest.mark.once
def test_without_debug_information_a_site_is_module_plus_offset(tmp_path: Path) -> None:
    program = build("surroundings.c", "-s", name="stripped")
    record(tmp_path / "t", 1, program, "paths", env={"DEBUGINFOD_URLS": f"file://{tmp_path}/server",
                                                     "DEBUGINFOD_CACHE_PATH": f"{tmp_path}/cache"})
    module, offset = re.findall(r"(.*)\+(0x\w+):0", Archive(tmp_path / "t").of("ENTER", call="MPI_Barrier")[0].site)[0]
    found = run("addr2line", "-e", build("surroundings.c"), hex(int(offset, 16) - 1)).stdout
    assert module == str(program) and site("surroundings.c", "inner") in found
    assert not (tmp_path / "cache").exists()


def test_call_paths_are_calling_contexts(tmp_path: Path) -> None:
    trace = traced(tmp_path, 1, "surroundings.c", "paths", options=["--call-depth", 3])
    contexts = trace.defined("CALLING_CONTEXT")
    paths = []
    for enter in trace.of("CALLING_CONTEXT_ENTER", call="MPI_Barrier"):
        context, path = contexts[enter["Calling Context"]], []
        while context.fields["Parent"] != "UNDEFINED":
            context = contexts[context["Parent"]]
            path.append((context.text("Region"), Path(context.text("Source code location")).name))
        paths.append(path)
    at = {mark: site("surroundings.c", mark) for mark in ("inner", "outer", "first", "second")}
    assert paths[0] == [("inner_step", at["inner"]), ("outer_step", at["outer"]), ("paths", at["first"])]
    assert paths[1][:2] == [("inner_step", at["inner"]), ("paths", at["second"])]
    assert trace.of("ENTER") == []


def test_pausing_leaves_whole_definitions_and_says_so(tmp_path: Path) -> None:
    trace = traced(tmp_path, 2, "surroundings.c", "paused")
    assert not {"MPI_Bcast", "MPI_Comm_dup", "unseen"} & set(trace.calls(0))
    assert trace.of("MPI_COLLECTIVE_END", call="MPI_Allreduce")[0].text("Communicator") == "hidden"
    assert [event.text("Mode") for event in trace.of("MEASUREMENT_ON_OFF", rank=1)] == ["OFF", "ON"]
    assert trace.properties("gap") == ["ranks 0-1: recording was paused with MPI_Pcontrol"]
    assert re.search(r"MPI_COMMUNICATION_COMPLETE\n.*false", run("otf2-print", "-I", tmp_path / "t/traces.otf2").stdout)


@pytest.mark.once
def test_tag_names_from_a_file_and_queries(tmp_path: Path) -> None:
    (tmp_path / "tags.csv").write_bytes(b"Tag;Name\r\n\r\n7;Solution vector\r\n")
    options: list[Word] = ["--tag-names", "tags.csv", "--queries"]
    trace = traced(tmp_path, 1, "surroundings.c", "paths", options=options)
    assert trace.properties("tag") == ["7 Solution vector"]
    assert (trace.calls(0)["MPI_Comm_rank"], trace.calls(0)["MPI_Initialized"]) == (1, 1)


def test_the_table_has_every_function_of_this_mpi() -> None:
    rows = re.findall(r"^(MPI\w+)(\*?)", (SOURCE / "output/mpi/functions.txt").read_text(), re.MULTILINE)
    table = {name for name, _ in rows} | {name + "_c" for name, star in rows if star}
    declared = set(re.findall(r"\bP(MPI_\w+) *\(", (BUILD / "generated/mpi.i").read_text()))
    library = re.findall(r"libmpi\w*\.so\S* => (\S+)", run("ldd", build("language.c")).stdout)[0]
    exported = set(re.findall(r" [TW] P(MPI_\w+)", run("nm", "-D", library).stdout))
    assert len(exported) > 400 and exported <= declared <= table


@pytest.mark.once
def test_the_manual_lists_the_queries() -> None:
    rows = (SOURCE / "output/mpi/functions.txt").read_text().partition("\n[queries]")[2]
    queries = re.findall(r"^MPI\S+", rows, re.MULTILINE)
    assert len(queries) > 50
    section = sections("docs/tracing.md")["Pure queries"]
    listed = re.findall(r"`([\w*]+)`", section)
    assert [name for name in queries
            if not any(re.fullmatch("MPI_" + word.replace("*", ".*"), name.rstrip("*")) for word in listed)] == []
