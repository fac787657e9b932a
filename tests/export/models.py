"""The models whose exports are checked: trained by the command or in C++, or written by hand."""

import csv
import datetime
import json
import subprocess
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from safetensors.numpy import save_file

ROWS = 1000
AWKWARD = ["*/", 'say "hi"', "back\\", "what??/", "two\nlines", "Größe1", "=1+1", "<b>"]

random = np.random.default_rng(0)
Operation = tuple[str, dict[str, float], list[np.ndarray]]


@dataclass
class Case:
    """A model in the file `name`, and rows for it."""

    name: str
    data: str
    """The rows, as `troupe predict` takes them."""
    inputs: dict[str, np.ndarray]
    """The same, as the exports take them."""
    tolerance: float = 1e-5
    near_ties: bool = True
    """Whether rounding may decide a winner."""
    origin: float = 0
    """What outputs are measured from before they are compared. With one, they are doubles."""


def troupe(*arguments: str) -> str:
    result = subprocess.run(["./troupe", *arguments], capture_output=True, encoding="utf-8")
    assert result.returncode == 0, result.stderr
    return result.stdout


def array_case(name: str, x: np.ndarray, **options: Any) -> Case:
    np.save(f"{name}.npy", x)
    return Case(name, f"{name}.npy", {"input": x.reshape(ROWS, -1).astype(np.float32)}, **options)


def trained_on_images() -> Iterator[Case]:
    images = random.integers(0, 256, (ROWS, 13, 12, 2), dtype=np.uint8)
    images[random.random(images.shape) < 0.5] = 0
    images[0], images[1] = 0, 200
    np.save("classes.npy", images[:, 0, 0, 0] // 32)
    np.save("values.npy", images[:, 0, 0] * 3.0 + 1000)
    dense = "--recipe kwta-paper --members 3 --hidden 9,7 --rate 0.01 --method"
    convolutions = "--recipe bagging-paper --cnn 0.04 --bagging probably --group 2 --method"
    for name, labels, options in [
        *((method, "classes", f"{dense} {method}") for method in ["kwta", "cooperative", "moe"]),
        ("independent", "classes", f"{dense} independent"),
        ("kwta_values", "values", f"{dense} kwta"),
        ("moe_values", "values", f"{dense} moe"),
        ("cnn", "classes", f"{convolutions} single"),
        ("cnn_kwta", "classes", f"{convolutions} kwta --members 2"),
        ("cnn_moe", "classes", f"{convolutions} moe --members 2"),
    ]:
        case = array_case(name, images)
        troupe("train", case.data, *f"--labels {labels}.npy --out {name} --epochs 1".split(),
               *options.split())  # fmt: skip
        yield case


def write_table(path: str, columns: dict[str, np.ndarray]) -> None:
    def text(name: str, cell: Any) -> str:
        if isinstance(cell, str):
            return cell
        if np.isnan(cell):
            return "NA"
        day_zero = datetime.datetime(1970, 1, 1)
        return str(day_zero + datetime.timedelta(cell) if name == "day" else cell)

    with Path(path).open("w", encoding="utf-8", newline="") as file:
        cells = [[text(name, cell) for cell in column] for name, column in columns.items()]
        csv.writer(file).writerows([list(columns), *zip(*cells, strict=True)])


def trained_on_tables() -> Iterator[Case]:
    def words(choices: list[str]) -> np.ndarray:
        return random.choice(np.array(choices, object), ROWS)

    def with_gaps(values: np.ndarray, marker: float = np.nan) -> np.ndarray:
        return np.where(random.random(ROWS) < 0.1, marker, values)

    inputs = {
        "Unit price": with_gaps(random.lognormal(0, 2, ROWS)),
        "unit_price": with_gaps(1e9 + random.normal(size=ROWS), -999),
        "day": with_gaps(random.integers(-4000, 4000, ROWS) / 8),
        "class": words(["Yes", "No", "U.S.", "ÉTÉ", "été", "", "?"]),
        "probabilities": words([f"Town {number}" for number in range(2000)]),
        "gene": words(["AA", "Aa", "aa"]),
        "flag": words(["True", "False"]),
        "school": words(["ÉCOLE", "Côte d'Azur", "cafe", "café"]),
        "1st code": words(["007", "12", "02134"]),
        '*/ "??/\né\\': words(AWKWARD),
        "Gemm_0": random.integers(0, 2, ROWS).astype(float),
    }
    amounts = (
        500 + 100 * inputs["Gemm_0"] + 200 * (inputs["gene"] == "aa") + random.normal(size=ROWS)
    )
    training = inputs | {"label": words(AWKWARD), "amount": amounts, "count": amounts // 90}
    write_table("training.csv", {name: np.tile(cells, 3) for name, cells in training.items()})

    # What training never saw: other spellings, new words, far outliers and a first gap.
    inputs["class"][:8] = ["YES", " yes", "No ", "no.", "u.s", "never", "NULL", "zz"]
    inputs["1st code"][:3] = ["7", "12.0", "NA"]
    inputs["probabilities"][:3] = [inputs["probabilities"][3].upper(), "Village", ""]
    inputs["Unit price"][:3] = [1e30, -1e30, np.inf]
    inputs["flag"][:3] = ["1", "no", "Y"]
    inputs["Gemm_0"][0] = np.nan
    write_table("rows.csv", inputs)
    common = ["--epochs=1", "--hidden=12", "--missing=-999", "--categorical=1st code,probabilities"]
    for name, options in [
        ("table", "--target label --ignore amount,count"),
        (
            "table_values",
            "--target amount --ignore label,count --method moe --bins 0 --exact-words",
        ),
        ("table_counts", "--target amount,count --ignore label --loss poisson"),
    ]:
        troupe("train", "training.csv", "--out", name, *common, *options.split())
        yield Case(name, "rows.csv", inputs)


def trained_far_from_zero() -> Iterator[Case]:
    x = random.normal(size=(ROWS, 2)) + np.array([0, 1e9])
    np.save("far.npy", x)
    np.save("far_values.npy", x.sum(axis=1) + 1e10)
    troupe("train", "far.npy", "--labels=far_values.npy", "--out=away", "--epochs=2", "--hidden=9")
    yield Case("away", "far.npy", {"input": x}, origin=1.1e10 - 10)


def by_hand(name: str, x: np.ndarray, lists: dict[str, list[Operation]], **options: Any) -> Case:
    """Writes a regression model in the format of docs/formats.md."""
    tensors: dict[str, np.ndarray] = {}

    def store(values: np.ndarray) -> dict[str, Any]:
        key = f"{len(tensors):03}"
        tensors[key] = np.ascontiguousarray(values, np.float32)
        return {"name": key, "shape": values.shape}

    model = {"task": "regression", "features": x.shape[1], "input_scale": 1, "labels": []}
    for part in ["members", "gate", "head", "units"]:
        model[part] = [
            {"operation": operation, "settings": settings, "tensors": [store(t) for t in own]}
            for operation, settings, own in lists.get(part, [])
        ]
    description = json.dumps(model)
    checksum = zlib.crc32(description.encode() + b"".join(t.tobytes() for t in tensors.values()))
    metadata = {"format": "troupe", "version": "1", "description": description}
    save_file(tensors, name, metadata | {"checksum": str(checksum)})
    return array_case(name, x.astype(np.float32), **options)


def weights(members: int, inputs: int, outputs: int) -> list[np.ndarray]:
    shapes = [(members, inputs, outputs), (members, 1, outputs)]
    return [random.normal(size=shape) / np.sqrt(inputs) for shape in shapes]


def affine(tensors: list[np.ndarray]) -> Operation:
    return "affine", {"relu": 0}, tensors


def window(image: tuple[int, int, int], *steps: int) -> dict[str, float]:
    names = ["height", "width", "channels", "size", "stride", "padding", "overhang"]
    return dict(zip(names, image + steps, strict=True))


def written_by_hand() -> Iterator[Case]:
    mean: Operation = ("mean", {}, [])
    relu: Operation = ("relu", {}, [])
    sparse = [affine(weights(3, 6, 20)), ("kwinners", {"keep": 0.29}, []), relu]
    lists = {"members": [*sparse, affine(weights(3, 20, 8))], "head": [mean]}
    yield by_hand("kwinners", random.normal(size=(ROWS, 6)), lists)

    # Layers of several strips of vectors that skip zeros, and a softmax of several vectors.
    layers = [weights(2, 70, 300), weights(2, 300, 67), weights(2, 67, 3), weights(2, 3, 37)]
    members: list[Operation] = [
        ("affine", {"relu": int(i < 2)}, tensors) for i, tensors in enumerate(layers)
    ]
    lists = {"members": members, "head": [("softmax", {}, []), mean]}
    yield by_hand("wide", random.normal(size=(ROWS, 70)), lists)

    # Windows of odd geometry, with images that become flat rows and images again.
    members = [
        ("standardise_image", {}, []),
        ("max_pool", window((9, 8, 3), 3, 1, 1, 0), []),
        ("convolve", window((9, 8, 3), 2, 2, 2, 1) | {"relu": 0}, weights(2, 12, 4)),
        ("max_pool", window((6, 5, 4), 2, 3, 1, 1), []),
        ("kwinners", {"keep": 0.75}, []),
        ("convolve", window((3, 2, 4), 3, 1, 1, 0) | {"relu": 1}, weights(2, 36, 6)),
        affine(weights(2, 36, 24)),
        ("global_average_pool", {"channels": 8}, []),
    ]
    yield by_hand("windows", random.normal(size=(ROWS, 216)), {"members": members, "head": [mean]})

    # Sums of small whole numbers are exact, so these tie and must agree to the bit.
    exact = {"tolerance": 0, "near_ties": False}
    for width, keep in [(2, 0.75), (10, 0.75), (300, 0.1)]:
        x = random.choice([-1, -0.0, 0.0, 1, 2], (ROWS, width))
        lists = {"members": [("kwinners", {"keep": keep}, [])]}
        yield by_hand(f"ties_{width}", x, lists, **exact)
    experts = [np.zeros((4, 4, 1)), np.arange(4.0).reshape(4, 1, 1)]
    lists = {"gate": [relu], "members": [affine(experts)]}
    yield by_hand("gate_ties", random.integers(-1, 3, (ROWS, 4)), lists, **exact)

    # Each row reads out a row of weights, whose bits must survive.
    values = random.normal(size=(1, 50, 20)) * 10.0 ** random.integers(-30, 30, (1, 50, 20))
    values[0, 0, :4] = [np.finfo(np.float32).max, np.finfo(np.float32).tiny, 1e10, 16_777_216]
    lists = {"members": [affine([values, np.zeros((1, 1, 20))])]}
    yield by_hand("bits", np.eye(50)[np.arange(ROWS) % 50], lists, **exact)


def trained_in_cpp() -> Iterator[Case]:
    """By make_models.cpp."""
    for name in ["blocks", "blocks_moe", "own_layers"]:
        yield array_case(name, random.normal(size=(ROWS, 6)).astype(np.float32))


def cases() -> list[Case]:
    trained = [*trained_on_images(), *trained_on_tables(), *trained_far_from_zero()]
    return [*trained, *trained_in_cpp(), *written_by_hand()]
