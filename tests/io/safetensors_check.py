"""Trains tiny models with the command, and recomputes their predictions from the files alone.

Usage: safetensors_check.py PATH_OF_TROUPE
"""

import json
import subprocess
import sys
import tempfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import safe_open

FUNCTIONS: dict[str, Any] = {"min": np.minimum, "max": np.maximum, "select": np.where}


def calculate(formula: list[list[Any]], terms: list[np.ndarray]) -> np.ndarray:
    values: list[Any] = []
    for name, *operands in formula:
        if name in ("input", "constant"):
            values.append(terms[operands[0]] if name == "input" else operands[0])
        else:
            function = FUNCTIONS.get(name) or getattr(np, name)
            values.append(function(*(values[place] for place in operands)))
    return np.asarray(values[-1])


def apply(step: dict[str, Any], tensors: dict[str, np.ndarray], x: np.ndarray) -> np.ndarray:
    """`x` is members x rows x width."""
    own = [tensors[tensor["name"]] for tensor in step["tensors"]]
    match step["operation"]:
        case "affine":
            y = x @ own[0] + own[1]
            return np.maximum(y, 0) if step["settings"]["relu"] else y
        case "kwinners":
            winners = max(1, int(step["settings"]["keep"] * x.shape[-1]))
            ranks = np.argsort(-x, kind="stable").argsort()
            return np.where(ranks < winners, x, 0)
        case "softmax":
            y = np.exp(x - x.max(axis=-1, keepdims=True))
            return y / y.sum(axis=-1, keepdims=True)
        case "mean":
            return x.mean(axis=0, keepdims=True)
        case "join":
            return np.concatenate(list(x), axis=-1)[None]
        case "elementwise":
            return calculate(step["formula"], [x, *own])
        case "rescale":
            return x * own[0] + own[1]
        case "clamp":
            return np.clip(x, own[0], own[1])
        case "scale":
            return np.clip((x - own[0]) * own[1], own[2], own[3])
    raise ValueError(f"unknown operation {step['operation']}")


def predict(path: Path, samples: np.ndarray) -> np.ndarray:
    with safe_open(str(path), framework="numpy") as file:
        metadata = file.metadata()
        tensors = {name: file.get_tensor(name) for name in sorted(file.keys())}
    covered = metadata["description"].encode() + b"".join(t.tobytes() for t in tensors.values())
    assert int(metadata["checksum"]) == zlib.crc32(covered)
    model = json.loads(metadata["description"])

    def run(part: str, x: np.ndarray) -> np.ndarray:
        for step in model[part]:
            x = apply(step, tensors, x)
        return x

    inputs = run("inputs", samples.reshape(1, len(samples), -1) * model["input_scale"])
    outputs = run("members", inputs)
    if model["gate"]:
        outputs = np.take_along_axis(outputs, run("gate", inputs).argmax(-1)[..., None], axis=0)
    return run("units", run("head", outputs))[0]


def main(command: str, folder: Path) -> None:
    def troupe(*arguments: str) -> list[str]:
        output = subprocess.check_output([command, *arguments], cwd=folder, text=True)
        return output.splitlines()

    images = np.random.default_rng(0).integers(0, 256, (60, 2, 3, 2), dtype=np.uint8)
    np.save(folder / "x.npy", np.asfortranarray(images))
    np.save(folder / "classes.npy", images[:, 0, 0, 0] // 64)
    np.save(folder / "values.npy", (images[:, 0, 0] * 3.0 + 100).astype(">f8"))
    for method, labels in [("kwta", "classes"), ("moe", "classes"), ("independent", "values")]:
        options = f"--labels {labels}.npy --method {method} --hidden 7,5 --epochs 2 --batch 10"
        troupe("train", "x.npy", "--out", "model", *options.split())
        printed = np.loadtxt(troupe("predict", "model", "x.npy"), delimiter=",", skiprows=1)
        expected = predict(folder / "model", images)
        first = 1 if labels == "classes" else 0  # Probabilities follow the predicted label.
        found = printed[:, first : first + expected.shape[1]]
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-6)
        print(f"{method}: NumPy agrees")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(str(Path(sys.argv[1]).resolve()), Path(temporary))
