"""The balancer in real jobs: exactly once, the deterministic mode, and its other promises."""
from __future__ import annotations

import random
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import pytest

from jobs import MPI, PREFIX, build, mpiexec, run

LINK = [f"-L{PREFIX}/lib", f"-Wl,-rpath,{PREFIX}/lib", f"-lcommtrail-dlb-{MPI}"]
Span = tuple[int, int]
EVERY_RANK = -1


@dataclass
class Round:
    kind: str
    arguments: list[int]
    at_most: int = 1
    delay_us: int = 0

    def spans(self) -> list[Span]:
        if self.kind == "ranges":
            return list(zip(self.arguments[::2], self.arguments[1::2]))
        return [] if self.kind == "overlapping" else [(0, sum(self.arguments))]


@dataclass
class Slice:
    rank: int
    begin: int
    end: int
    colour: int


@dataclass
class Outcome:
    rounds: list[list[Slice]]
    steals: int = 0
    remote_steals: int = 0


def random_round(choose: random.Random, ranks: int) -> Round:
    jobs = choose.choice([0, choose.randrange(ranks), choose.randrange(60), 2**32 + choose.randrange(999), 2**63 - 1])
    kind = choose.choice(["blocks", "ranges", "colours"] + ["round-robin"] * (jobs < 60))
    arguments = [jobs]
    if kind == "ranges":
        cuts = sorted(choose.randint(0, jobs) for _ in range(2 * ranks))
        arguments = [cut for rank in choose.sample(range(ranks), ranks) for cut in cuts[2 * rank:2 * rank + 2]]
        first, second = (2 * choose.randrange(ranks) for _ in range(2))
        if first != second and arguments[first] < arguments[first + 1] and choose.random() < 0.4:
            kind = "overlapping"
            job = choose.choice([arguments[first], arguments[first + 1] - 1])
            arguments[second:second + 2] = [job, job + 1]
    elif kind == "colours":
        cuts = [0, *sorted(choose.randint(0, jobs) for _ in range(choose.randrange(6))), jobs]
        arguments = [end - begin for begin, end in zip(cuts, cuts[1:])]
    return Round(kind, arguments, jobs // 50 + choose.randint(1, 3), choose.choice([0, 0, 0, 1]))


def random_rounds(count: int, ranks: int, seed: int) -> list[Round]:
    choose = random.Random(seed)
    return [random_round(choose, ranks) for _ in range(count)]


def slow_round(ranks: int) -> Round:
    """All jobs start on one rank, and last long enough for a thief on another node."""
    return Round("ranges", [0, 30 * ranks] + [0, 0] * (ranks - 1), delay_us=3000)


def merged(spans: list[Span]) -> list[Span]:
    """Joins spans that touch. Those that overlap stay apart, and so show."""
    result: list[Span] = []
    for begin, end in sorted(span for span in spans if span[0] != span[1]):
        result.append((result.pop()[0] if result and result[-1][1] == begin else begin, end))
    return result


def check(plan: Round, slices: list[Slice]) -> None:
    assert merged([(each.begin, each.end) for each in slices]) == merged(plan.spans()), plan
    longest = 1 if plan.kind == "round-robin" else plan.at_most
    assert all(0 < each.end - each.begin <= longest for each in slices), plan
    if plan.kind == "colours":
        starts = [0, *accumulate(plan.arguments)]
        assert all(starts[each.colour] <= each.begin and each.end <= starts[each.colour + 1] for each in slices), plan


def play(folder: Path, ranks: int, plans: list[Round], ranks_per_node: int = 0, deterministic: bool = False,
         seed: int = 0, slow_rank: int = 0, env: dict[str, str] = {}) -> Outcome:
    """Runs the rounds, and checks each."""
    lines = [[plan.kind, plan.at_most, plan.delay_us, len(plan.arguments), *plan.arguments] for plan in plans]
    (folder / "plan").write_text("".join(" ".join(map(str, line)) + "\n" for line in lines))
    run(*mpiexec(ranks), build("dlb_rounds.c", *LINK), "plan", ranks_per_node, int(deterministic), seed, slow_rank,
        cwd=folder, env=env, timeout=300)
    outcome = Outcome([[] for _ in plans])
    for rank in range(ranks):
        *rows, steals = [list(map(int, row.split())) for row in (folder / f"slices-{rank}").read_text().splitlines()]
        outcome.steals += steals[0]
        outcome.remote_steals += steals[1]
        for number, begin, end, colour in rows:
            outcome.rounds[number].append(Slice(rank, begin, end, colour))
    for plan, slices in zip(plans, outcome.rounds):
        check(plan, slices)
    return outcome


@pytest.mark.parametrize("ranks", range(1, 9))
def test_exactly_once_on_one_node(tmp_path: Path, ranks: int) -> None:
    outcome = play(tmp_path, ranks, random_rounds(1000 // ranks, ranks, seed=ranks), seed=ranks)
    assert (outcome.steals > 0) == (ranks > 1)
    assert outcome.remote_steals == 0


@pytest.mark.parametrize("ranks, ranks_per_node", [(2, 1), (3, 2), (4, 2), (5, 1), (8, 3)])
def test_exactly_once_on_several_nodes(tmp_path: Path, ranks: int, ranks_per_node: int) -> None:
    outcome = play(tmp_path, ranks, [*random_rounds(1000 // ranks, ranks, seed=-ranks), slow_round(ranks)],
                   ranks_per_node, slow_rank=EVERY_RANK)
    assert outcome.remote_steals > 0
    assert (outcome.steals > outcome.remote_steals) == (ranks_per_node > 1)


@pytest.mark.only("mpich", "only MPICH can treat one machine as several nodes")
@pytest.mark.parametrize("ranks", [2, 5])
def test_exactly_once_on_the_nodes_that_mpi_reports(tmp_path: Path, ranks: int) -> None:
    """These nodes hold the odd and the even ranks."""
    outcome = play(tmp_path, ranks, random_rounds(1000 // ranks, ranks, seed=9), env={"MPIR_CVAR_NUM_CLIQUES": "2"})
    assert outcome.remote_steals > 0


def test_the_seed_alone_fixes_the_assignment(tmp_path: Path) -> None:
    plans = [Round("blocks", [60], delay_us=300), Round("ranges", [0, 0, 0, 0, 5, 45]), *random_rounds(12, 3, seed=1)]
    first = play(tmp_path, 3, plans, deterministic=True, seed=1)
    assert first.steals > 0
    assert play(tmp_path, 3, plans, ranks_per_node=2, deterministic=True, seed=1, slow_rank=2) == first
    assert play(tmp_path, 3, plans, deterministic=True, seed=2).rounds[0] != first.rounds[0]


def test_one_rank_takes_turns_with_itself(tmp_path: Path) -> None:
    assert play(tmp_path, 1, random_rounds(50, 1, seed=2), deterministic=True).steals == 0


@pytest.mark.parametrize("ranks, ranks_per_node", [(2, 0), (2, 1), (4, 0), (4, 1)])
def test_promises(tmp_path: Path, ranks: int, ranks_per_node: int) -> None:
    cases = ["misuse", "polling-victim", "several-balancers", "a-rank-stops-asking", "leaving-while-taking-turns",
             "setup-after-leaving-early"]
    cases += ["busy-victim", "hints-of-the-program"] * (ranks_per_node == 0)
    result = run(*mpiexec(ranks), build("dlb_cases.c", *LINK), ranks_per_node, *cases, cwd=tmp_path)
    assert (result.stdout.split(), result.stderr) == (cases, "")
