"""Checks that includes point one way, and that headers need no more libraries than they say.

It reads the `#include` lines as text, so it also sees those that an `#if` leaves out.
"""

import os
import re
import sys
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]

# From the bottom up, as docs/architecture.md draws them. Each entry is a part: a folder with all
# that is below it, or one file. A part may include those of lower levels, and those of its own
# level that do not include it back. A file belongs to the nearest entry, and must have one.
LEVELS = {
    "core": ["include/troupe/core"],
    "devices": ["include/troupe/cpu", "include/troupe/kwta.hpp", "include/troupe/mpi.hpp", "cuda"],
    "policies and data": [
        "include/troupe/combiners",
        "include/troupe/data",
        "include/troupe/layers",
        "include/troupe/losses",
        "include/troupe/operations",
        "include/troupe/operations.hpp",
        "include/troupe/optimizers",
        "include/troupe/samplers",
        "include/troupe/table",
        # These two compile our own policies and operations for the GPU.
        "cuda/src/operations.cpp",
        "cuda/src/policies.cu",
    ],
    "model and training": [
        "include/troupe/gradient_check.hpp",
        "include/troupe/model",
        "include/troupe/model.hpp",
        "include/troupe/settings",
        "include/troupe/train",
    ],
    "formats and measures": [
        "include/troupe/analysis",
        "include/troupe/export",
        "include/troupe/io",
    ],
    "jobs": [
        "include/troupe/analysis/compare.hpp",
        "include/troupe/analysis/report.hpp",
        "compiled",
        "include/troupe/compare",
        "include/troupe/io.hpp",
        "include/troupe/job",
        "include/troupe/job.hpp",
        "include/troupe/report",
        "include/troupe/troupe.hpp",
    ],
    "programs": ["examples", "examples/cli"],
}

OPTIONAL = r"zlib\.h|iconv\.h|matio\.h|mpi\.h|(nlohmann|protozero|CLI)/|cuda|cublas"

# Files that match the first pattern reach no header that matches the second, by any path.
KEPT_APART = [
    (r".*\.cuh?$", r"(unsupported/)?Eigen/", "nvcc does not vectorise Eigen"),
    (
        r"include/troupe/(combiners|layers|losses|operations|optimizers|samplers)/",
        r"(unsupported/)?Eigen/",
        "nvcc compiles policies too",
    ),
    (r"include/troupe/(troupe|job|model|kwta)\.hpp", OPTIONAL, "it must need Eigen only"),
]

SOURCES = {".c", ".cc", ".cpp", ".cu", ".cuh", ".h", ".hpp", ".inc"}
# They may include anything, and nothing may include them.
UNCHECKED = re.compile(r"tests$|benchmarks$|build|\.")
INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*(["<])(.+?)[">]', re.MULTILINE)

# What each file or part includes.
Graph = dict[str, list[str]]


def sources(root: Path) -> list[str]:
    tops = [top for top in root.iterdir() if not UNCHECKED.match(top.name)]
    paths = [path for top in tops for path in [top, *top.rglob("*")] if path.suffix in SOURCES]
    return sorted(path.relative_to(root).as_posix() for path in paths)


def read_graph(root: Path, faults: list[str]) -> Graph:
    """Our own headers go by their path from the root, and others' as they are written."""
    graph: Graph = {file: [] for file in sources(root)}
    for file, included in graph.items():
        for mark, name in INCLUDE.findall((root / file).read_text()):
            folders = ["include", "cuda/include"]
            if mark == '"':
                folders.insert(0, str(Path(file).parent))
            paths = [os.path.normpath(f"{folder}/{name}") for folder in folders]
            found = next((path for path in paths if path in graph), None)
            if found is None and (mark == '"' or name.startswith("troupe/")):
                faults.append(f"{file} includes {name}, which is in no part")
            else:
                included.append(found or name)
    return graph


def find_cycle(graph: Graph) -> list[str]:
    try:
        TopologicalSorter(graph).prepare()
    except CycleError as error:
        return list(reversed(error.args[1]))
    return []


def check_direction(graph: Graph) -> Iterator[str]:
    level = {part: name for name, parts in LEVELS.items() for part in parts}
    height = {part: list(LEVELS).index(name) for part, name in level.items()}
    part_of = {}
    for file in graph:
        if parts := [part for part in level if f"{file}/".startswith(f"{part}/")]:
            part_of[file] = max(parts, key=len)
        else:
            yield f"{file} is in no part; give its folder a level in .ci/check_includes.py"

    examples: dict[tuple[str, str], str] = {}
    for file, part in part_of.items():
        for header in graph[file]:
            other = part_of.get(header, part)
            if height[other] > height[part]:
                yield f"{file} includes {header}, which is above it, in {level[other]}"
            elif other != part:
                examples.setdefault((part, other), f"{file} includes {header}")

    between = {part: [to for start, to in examples if start == part] for part in level}
    if cycle := find_cycle(between):
        steps = "; ".join(examples[step] for step in pairwise(cycle))
        yield f"parts include each other: {steps}"
    if cycle := find_cycle(graph):
        yield f"files include each other: {' -> '.join(cycle)}"


def chain_to(graph: Graph, file: str, pattern: str) -> list[str]:
    """The shortest chain of includes to another library's header that matches, or nothing."""
    chains = [[file]]
    seen = {file}
    for chain in chains:
        if chain[-1] not in graph and re.match(pattern, chain[-1]):
            return chain
        fresh = [header for header in graph.get(chain[-1], []) if header not in seen]
        seen.update(fresh)
        chains.extend([*chain, header] for header in fresh)
    return []


def check_libraries(graph: Graph) -> Iterator[str]:
    for files, headers, reason in KEPT_APART:
        for file in graph:
            if re.match(files, file) and (chain := chain_to(graph, file, headers)):
                yield f"{' -> '.join(chain)}, but {reason}"


def faults_in(root: Path) -> list[str]:
    faults: list[str] = []
    graph = read_graph(root, faults)
    return [*faults, *check_direction(graph), *check_libraries(graph)]


if __name__ == "__main__":
    sys.exit("\n".join(faults_in(ROOT)) or 0)
