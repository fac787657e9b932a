"""Reading a 200 MB CSV file, which our benchmark writes before the peers run."""

import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

import pandas
import polars

from workload import Case


def cases() -> Iterator[Case]:
    with tempfile.TemporaryDirectory() as folder:
        path = os.environ["TROUPE_BENCHMARK_CSV"] = str(Path(folder) / "table.csv")
        yield Case("read_csv", {"pandas": lambda: lambda: pandas.read_csv(path)})
        yield Case("read_csv", {"Polars": lambda: lambda: polars.read_csv(path)})
