"""Times our benchmarks and the same work in other libraries, and prints a table of the ratios."""

import argparse
import json
import statistics
import subprocess
import sys
from typing import NamedTuple

import bagging
import cnn
import ensemble
import kwta
import predict
import table
from workload import LEAST_SECONDS, Case

WORKLOADS = {
    "ensemble": ensemble.image_cases,
    "tabular": ensemble.tabular_cases,
    "bagging": bagging.cases,
    "cnn": cnn.cases,
    "kwta": kwta.cases,
    "predict": predict.cases,
    "table": table.cases,
}
ROUNDS = 5
SECONDS_IN = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0}


class Row(NamedTuple):
    ratio: float
    case: str
    ours: float
    peer: str
    theirs: float


def our_seconds(program: str, case: Case) -> float:
    command = [
        program,
        f"--benchmark_filter=^{case.name}(/[a-z]+_time.*)?$",
        f"--benchmark_min_time={LEAST_SECONDS}",
        "--benchmark_format=json",
    ]
    output = subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout
    for run in json.loads(output)["benchmarks"] if output else []:
        return float(run["real_time"]) * SECONDS_IN[run["time_unit"]]
    sys.exit(f"{program} gave no time for {case.name}:\n{output}")


def measure(program: str, case: Case) -> Row:
    def noted(who: str, seconds: float) -> float:
        print(f"{case.name:32}{who:20}{seconds * 1e6:12,.1f} µs", file=sys.stderr)
        return seconds

    our_seconds(program, case)  # It writes the models and files that some peers read.
    timers = {peer: case.timer(peer) for peer in case.peers}
    _, peer = min((noted(peer, min(timer(), timer())), peer) for peer, timer in timers.items())
    # A shared machine's speed drifts from one second to the next, so the two take turns.
    rounds = [
        (noted("troupe", our_seconds(program, case)), noted(peer, timers[peer]()))
        for _ in range(ROUNDS)
    ]
    ours, theirs = (statistics.median(times) for times in zip(*rounds, strict=True))
    return Row(theirs / ours, case.name, ours, peer, theirs)


def print_table(rows: list[Row]) -> None:
    line = "| {:30} | {:>11} | {:16} | {:>11} | {:>6} |".format
    print(line("case", "troupe (µs)", "fastest peer", "peer (µs)", "ratio"))
    print(line("-" * 30, "-" * 10 + ":", "-" * 16, "-" * 10 + ":", "-" * 5 + ":"))
    for row in sorted(rows):
        ours, theirs = f"{row.ours * 1e6:,.1f}", f"{row.theirs * 1e6:,.1f}"
        print(line(row.case, ours, row.peer, theirs, f"{row.ratio:.2f}x"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of troupe_benchmarks")
    parser.add_argument("workload", nargs="*", help=f"of {', '.join(WORKLOADS)}; all by default")
    arguments = parser.parse_args()
    names = arguments.workload or list(WORKLOADS)
    for name in names:
        if name not in WORKLOADS:
            parser.error(f"the workload is {name}; expected one of {', '.join(WORKLOADS)}")
    print_table([measure(arguments.program, case) for name in names for case in WORKLOADS[name]()])


if __name__ == "__main__":
    main()
