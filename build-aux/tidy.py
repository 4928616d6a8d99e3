"""Usage: tidy.py COMPILER_FLAG... <FILE_NAMES

Runs clang-tidy on C++ files. Most of its time goes into the headers, so the files of a folder are joined into one unit.
If a unit has a finding, or its files use the same private name, it is split. Only single files are ever reported.
"""
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby
from pathlib import Path

MOST_FILES_IN_A_UNIT = 8
# In a unit, a later file could hide that such a declaration is unused.
USING_DECLARATION = re.compile(r"^\s*using [\w:]+;", re.MULTILINE)


def tidy(file: Path | str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["clang-tidy", "--quiet", "--config-file=.clang-tidy", file, "--", *sys.argv[1:]],
                          capture_output=True, text=True)


def findings(files: list[Path]) -> str:
    if len(files) == 1:
        result = tidy(files[0])
        return f"{result.stdout}{result.stderr}{files[0]} fails clang-tidy\n" if result.returncode else ""
    # The text is joined, and not included, because some checks look at the main file only.
    with tempfile.NamedTemporaryFile(suffix=".cpp") as unit:
        Path(unit.name).write_bytes(b"".join(file.read_bytes() for file in files))
        if tidy(unit.name).returncode == 0:
            return ""
    half = len(files) // 2
    return findings(files[:half]) + findings(files[half:])


def units(files: list[Path]) -> list[list[Path]]:
    apart = [file for file in files if USING_DECLARATION.search(file.read_text())]
    result = []
    for _, group in groupby(sorted(set(files) - set(apart), key=os.path.split), lambda file: file.parent):
        folder = list(group)
        count = -(-len(folder) // MOST_FILES_IN_A_UNIT)
        result += [folder[first::count] for first in range(count)]
    return result + [[file] for file in apart]


if __name__ == "__main__":
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        text = "".join(pool.map(findings, units([Path(name) for name in sys.stdin.read().splitlines()])))
    print(text, end="")
    sys.exit(1 if text else 0)
