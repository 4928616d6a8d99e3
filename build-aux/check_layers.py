"""Fails if folders include each other, even indirectly, or if a folder of output/ includes one that follows it."""
import re
import sys
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

MOST_MODULES = 24


def problems(root: Path) -> list[str]:
    order = re.findall(r"^include (output/\w+)/part\.am", (root / "output/part.am").read_text(), re.MULTILINE)
    includes: dict[str, dict[str, str]] = {}  # For each folder, the folders that it includes, with a file that does so.
    modules: dict[str, set[str]] = {}
    for top in ("commset", "dlb", "output", "tools", "wrappers"):
        for path in sorted((root / top).rglob("*.[ch]pp")):
            file = path.relative_to(root)
            folder = str(file.parent)
            modules.setdefault(folder, set()).add(file.stem)
            for other in re.findall(r'^#include "(.+)/[^/]+"', path.read_text(), re.MULTILINE):
                if other != folder:
                    includes.setdefault(folder, {})[other] = str(file)

    found = [f"{folder} has {len(names)} modules: split it"
             for folder, names in modules.items() if len(names) > MOST_MODULES]
    for number, folder in enumerate(order):
        found += [f"{file} includes {other}, which comes later in output/part.am"
                  for other, file in includes.get(folder, {}).items() if other in order[number:]]
    try:
        TopologicalSorter(includes).prepare()
    except CycleError as error:
        cycle = error.args[1]
        steps = ", ".join(f"{includes[user][used]} includes {used}" for used, user in zip(cycle, cycle[1:]))
        found.append(f"folders include each other: {steps}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(problems(Path(sys.argv[1]))) or None)
