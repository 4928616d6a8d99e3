"""Samples one run of a command on 2 ranks with both Commtrail and perf, and compares rank 0's hottest functions."""
from __future__ import annotations

import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from jobs import record, run

SAMPLES_OF_RANK_0 = (2 ** 31 - 1) << 32


def by_commtrail(trace: Path) -> Counter[str]:
    """The nanoseconds of running in each innermost function."""
    anchor = trace / "traces.otf2"
    functions = dict(re.findall(r'^CALLING_CONTEXT +(\d+) +Region: "(.*?)" <', run("otf2-print", "-G", anchor).stdout,
                                re.MULTILINE))
    text = run("otf2-print", "-L", SAMPLES_OF_RANK_0, anchor).stdout
    times: Counter[str] = Counter()
    for amount, site in re.findall(r'"Running" <\d+>; UINT64; (\d+)\)\n.*?SOURCE_CODE_LOCATION; ".*?" <(\d+)>', text):
        times[functions[site].partition("(")[0]] += int(amount)
    return times


def by_perf(data: Path) -> Counter[str]:
    """perf has no names for the addresses in a stripped function; here they count together, as in Commtrail."""
    times: Counter[str] = Counter()
    text = run("perf", "report", "-i", data, "--stdio", "-q", "--sort", "symbol", "-F", "period,symbol").stdout
    for period, name in re.findall(r"^ *(\d+) +\[\.\] (.*?)(?:  .*)?$", text, re.MULTILINE):
        times["" if name.startswith("0x") else name] += int(period)
    return times


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        perf = 'exec perf record -q -N -e cpu-clock:u -F 2000 -o "perf.${OMPI_COMM_WORLD_RANK:-$PMI_RANK}" "$@"'
        record(folder / "t", 2, "sh", "-c", perf, "sh", *sys.argv[1:], timeout=900)
        ours, theirs = by_commtrail(folder / "t"), by_perf(folder / "perf.0")
    print("Commtrail  perf  (Commtrail charges time in MPI to the caller)")
    for function in dict.fromkeys(name for times in (theirs, ours) for name, _ in times.most_common(5)):
        shares = (100 * times[function] / times.total() for times in (ours, theirs))
        print(*(f"{share:7.1f}%" for share in shares), function[:90] or "(no name)")


if __name__ == "__main__":
    main()
