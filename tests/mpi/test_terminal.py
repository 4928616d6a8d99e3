"""No name or path of the user's reaches the terminal with control codes or invalid UTF-8, and JSON stays valid."""
import json
import os
import re
from pathlib import Path

import pytest

from jobs import COMMTRAIL, PRELOAD, Result, Word, build, mpiexec, record, run

pytestmark = pytest.mark.once
NAME = os.fsdecode("é\x1b[1m\x9b2m".encode() + b"\xff")
ESCAPED = r"é\x1b[1m\xc2\x9b2m\xff"


def shown(result: Result) -> str:
    """Both streams. Reading them has turned any invalid byte into U+FFFD."""
    text = result.stdout + result.stderr
    assert not re.search("[\x00-\x09\x0b-\x1f\x7f-\x9f\ufffd]", text), ascii(text)
    return text


@pytest.fixture(scope="module")
def trace(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The folder, a region, a communicator and the tags all have that name."""
    folder = tmp_path_factory.mktemp("names") / NAME
    tags = folder.with_name("tags")
    tags.write_bytes(os.fsencode("".join(f"{tag} {NAME}\n" for tag in range(10))))
    assert ESCAPED in shown(record(folder, 2, build("delays.c"), "names", 0.01, NAME, options=["--tag-names", tags]))
    return folder


@pytest.mark.parametrize("command", ["print", "report", "diff", "check", "status", "replay"])
def test_text_and_json(trace: Path, command: str) -> None:
    words: list[Word] = [COMMTRAIL, command, trace, *([trace] if command == "diff" else [])]
    if command == "replay":
        words = [*mpiexec(2), *words, "-v"]
    text = shown(run(*words, status=None))
    assert ESCAPED in text or command in ("check", "status")
    result = run(*words, "--json", status=None)
    assert shown(result) and json.loads(result.stdout)


@pytest.mark.parametrize("words", [
    ["report", NAME], ["recover", NAME], ["print", f"--{NAME}"], [NAME], ["run", NAME],
    ["run", "--tag-names", NAME, "true"]], ids=["report", "recover", "option", "command", "program", "tag-names"])
def test_errors(tmp_path: Path, words: list[str]) -> None:
    assert ESCAPED in shown(run(COMMTRAIL, *words, cwd=tmp_path, status=None))


def test_messages_of_the_tracer_and_of_recovery(tmp_path: Path) -> None:
    environment = {"LD_PRELOAD": str(PRELOAD), "COMMTRAIL_OUTPUT": NAME, "COMMTRAIL_TAG_NAMES": NAME + ".txt",
                   "DEATH": "kill"}
    assert ESCAPED in shown(run(*mpiexec(2), build("fate.c"), "dies", env=environment, cwd=tmp_path, status=None))
    assert ESCAPED in shown(run(COMMTRAIL, "recover", NAME, cwd=tmp_path))
