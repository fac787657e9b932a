"""Prediction in ONNX Runtime, with the model and rows that our benchmark has just left for it."""

import os
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime

from workload import Case, Timer, benchmark, repeated

LARGE_BATCH = {"plain": 10_000, "kwta": 10_000, "moe": 10_000, "cnn": 1000}


def in_onnx_runtime(folder: Path, batch: int, threads: int) -> Timer:
    """Every batch has its input and output bound in advance."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    (source,), (result,) = session.get_inputs(), session.get_outputs()
    x = np.fromfile(folder / "input", np.float32).reshape(-1, batch, source.shape[1])
    ours = np.fromfile(folder / "output", np.float32).reshape(len(x), batch, -1)
    out = np.empty_like(ours)
    bindings = [session.io_binding() for _ in x]
    for binding, rows, values in zip(bindings, x, out, strict=True):
        binding.bind_ortvalue_input(source.name, onnxruntime.OrtValue.ortvalue_from_numpy(rows))
        binding.bind_ortvalue_output(result.name, onnxruntime.OrtValue.ortvalue_from_numpy(values))

    def run() -> object:
        for binding in bindings:
            session.run_with_iobinding(binding)
        return x, out  # The bindings do not own their memory.

    run()
    agreeing = np.isclose(out, ours, rtol=1e-3, atol=1e-6).all(axis=2).mean()
    assert agreeing > 0.998, f"ONNX Runtime agrees with us on only {agreeing:.1%} of the rows"
    return repeated(run, steps=len(x))


def cases() -> Iterator[Case]:
    threads = {"ONNX Runtime, 1": 1, "ONNX Runtime, all": len(os.sched_getaffinity(0))}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["TROUPE_BENCHMARK_EXPORTS"] = folder
        for model, large in LARGE_BATCH.items():
            for batch in (1, large):
                prepare = partial(in_onnx_runtime, Path(folder), batch)
                peers = {peer: partial(prepare, count) for peer, count in threads.items()}
                name = f"predict/{model}/rows:{batch}"
                yield Case(name, benchmark(name), peers)
