"""Times our work and the same in other libraries, and prints a table, worst ratio first."""

import argparse
import importlib
import json
import multiprocessing
import os
import statistics
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import NamedTuple

from workload import Case, Time, Timer

# Each workload's module and function. They are imported when needed, since the peers take seconds.
WORKLOADS = {
    "ensemble": "steps.ensemble",
    "tabular": "steps.tabular",
    "bagging": "steps.bagging",
    "shapes": "steps.shapes",
    "variants": "steps.variants",
    "cnn": "cnn.cases",
    "kwta": "kwta.cases",
    "predict": "predict.cases",
    "table": "table.cases",
    "command": "command.cases",
}
# A case stops after the few rounds if more would take long, or if it is not close.
FEW_ROUNDS, MANY_ROUNDS = 3, 5
LONG_SECONDS, CLOSE_RATIO = 4, 2.5
# A peer this much slower than another is left out of the next round.
CLEARLY_SLOWER = 1.3


class Row(NamedTuple):
    ratio: float
    case: str
    seconds: float
    peer: str
    peer_seconds: float
    peer_start_up: float


def measure(case: Case) -> Row:
    timers: dict[str, Timer] = {"troupe": case.ours}
    times: dict[str, list[Time]] = {who: [] for who in ["troupe", *case.peers]}

    def take(who: str) -> None:
        times[who].append(timers[who]())

    def median(who: str) -> float:
        return statistics.median(one.seconds for one in times[who])

    start = time.perf_counter()
    take("troupe")  # It writes the models and files that some peers read.
    for peer, prepare in case.peers.items():
        timers[peer] = prepare()
        take(peer)
    # A shared machine's speed drifts from one second to the next, so the sides take turns.
    for done in range(1, MANY_ROUNDS):
        best = min(map(median, case.peers))
        long = time.perf_counter() - start > LONG_SECONDS
        if done >= FEW_ROUNDS and (long or best > CLOSE_RATIO * median("troupe")):
            break
        rivals = [peer for peer in case.peers if median(peer) < CLEARLY_SLOWER * best]
        for who in ["troupe", *rivals]:
            take(who)
    each = ", ".join(f"{who} {duration(median(who))}" for who in times)
    print(f"{case.name}: {each} ({time.perf_counter() - start:.1f} s)", file=sys.stderr)
    peer, ours = min(case.peers, key=median), median("troupe")
    start_up = statistics.median(one.start_up for one in times[peer])
    return Row(median(peer) / ours, case.name, ours, peer, median(peer), start_up)


def cases_named(start: str) -> Iterator[Case]:
    module, function = WORKLOADS[start.split("/")[0]].split(".")
    cases = getattr(importlib.import_module(module), function)()
    return (case for case in cases if case.name.startswith(start))


def measure_on_one_core(start: str) -> list[Row]:
    """In a fresh process, since the peers size their pools when they are imported."""
    os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
    return [measure(case) for case in cases_named(start) if case.one_core]


def measure_all(start: str) -> list[Row]:
    found = [None if case.one_core else measure(case) for case in cases_named(start)]
    if not found:
        sys.exit(f"no case's name starts with {start}")
    rows = [row for row in found if row]
    if None in found:
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            rows += pool.submit(measure_on_one_core, start).result()
    return rows


def duration(seconds: float) -> str:
    for unit, size in [("µs", 1e-6), ("ms", 1e-3)]:
        if seconds < 999.5 * size:
            return f"{seconds / size:#.3g}".rstrip(".") + f" {unit}"
    return f"{seconds:.2f} s"


def print_table(rows: list[Row]) -> None:
    print("| case | troupe | fastest peer | its time | ratio | with Python's start-up |")
    print("|---|--:|---|--:|--:|--:|")
    for row in rows:
        whole = row.peer_seconds + row.peer_start_up
        started = f"{duration(whole)}, {whole / row.seconds:.2f}x" if row.peer_start_up else ""
        times = f"{duration(row.seconds)} | {row.peer} | {duration(row.peer_seconds)}"
        print(f"| {row.case.replace('/', ' ')} | {times} | {row.ratio:.2f}x | {started} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", type=Path, help="the folder of troupe and troupe_benchmarks")
    parser.add_argument(
        "name",
        nargs="*",
        help=f"a workload ({', '.join(WORKLOADS)}) or the start of a case's name; by default all",
    )
    parser.add_argument("--json", type=Path, help="also writes the results here, in seconds")
    arguments = parser.parse_intermixed_args()
    for name in arguments.name:
        if name.split("/")[0] not in WORKLOADS:
            parser.error(f"the workload is {name}; expected one of {', '.join(WORKLOADS)}")
    os.environ["PATH"] = os.pathsep.join([str(arguments.programs.resolve()), os.environ["PATH"]])
    rows = sorted(row for name in arguments.name or WORKLOADS for row in measure_all(name))
    print_table(rows)
    if arguments.json:
        arguments.json.write_text(json.dumps([row._asdict() for row in rows], indent=1) + "\n")


if __name__ == "__main__":
    main()
