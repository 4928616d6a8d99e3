"""The files that commands write at the user's request."""
from pathlib import Path

import pytest

from jobs import COMMTRAIL, SOURCE, run

TRACE = SOURCE / "tests/fixtures/packs-1"


@pytest.mark.once
@pytest.mark.parametrize("mode", [0o600, 0o664])
@pytest.mark.parametrize("command, option, name", [("export", "-o", "out.json"), ("export", "-o", "out.dat"),
                                                   ("report", "--html", "out.html")])
def test_a_replaced_file_keeps_its_mode(tmp_path: Path, command: str, option: str, name: str, mode: int) -> None:
    file = tmp_path / name
    file.write_text("earlier")
    file.chmod(mode)
    run(COMMTRAIL, command, TRACE, option, file)
    assert file.read_text() != "earlier"
    assert file.stat().st_mode & 0o777 == mode
