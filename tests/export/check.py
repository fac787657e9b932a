"""Holds exports to `troupe predict`: ONNX files in ONNX Runtime, and headers once compiled.

Usage: check.py FOLDER_OF_PROGRAMS COMPILER...
"""

import contextlib
import csv
import io
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from models import ROWS, Case, cases, troupe
from onnx.reference import ReferenceEvaluator

FLAGS = """-std=c++17 -O2 -fno-exceptions -fno-rtti -Wall -Wextra -Wpedantic -Wshadow -Wconversion
    -Wno-sign-conversion -Wdouble-promotion -Wframe-larger-than=1024 -Werror"""
# Each compiler's own vectors, the widest that this processor has, and none.
VARIANTS = ["", "-march=native -ffast-math", "-DTROUPE_PLAIN_LOOPS"]
MAY_CALL = {"expf", "sqrt", "sqrtf", "memcpy", "memmove", "memset", "strlen", "__stack_chk_fail"}


def session_of(model: onnx.ModelProto) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model.SerializeToString(), options)


def one_row(case: Case, row: int) -> dict[str, np.ndarray]:
    return {name: values[row : row + 1] for name, values in case.inputs.items()}


def is_near_tie(case: Case, row: int) -> bool:
    """Whether the last winner of a kWTA or a gate is within rounding of the first loser."""
    model = onnx.load(f"{case.name}.onnx")
    contests = [node for node in model.graph.node if node.op_type in ("TopK", "ArgMax")]
    model.graph.output.extend(onnx.ValueInfoProto(name=node.input[0]) for node in contests)
    constants = {each.name: onnx.numpy_helper.to_array(each) for each in model.graph.initializer}
    for node, x in zip(contests, session_of(model).run(None, one_row(case, row))[1:], strict=True):
        k = constants[node.input[1]][0] if node.op_type == "TopK" else 1
        gaps = np.diff(np.sort(-x))[:, k - 1 : k]
        if (gaps < 1e-5 * np.abs(x).max(axis=1, keepdims=True)).any():
            return True
    return False


class Export:
    """A case's two files, and what they must give."""

    def __init__(self, case: Case) -> None:
        self.case = case
        troupe("export", case.name, "--onnx", f"{case.name}.onnx", "--header", f"{case.name}.hpp")
        facts = json.loads(troupe("inspect", case.name, "--json"))
        self.labels = facts.get("label_names") or [str(label) for label in facts["labels"]]
        printed = list(csv.reader(io.StringIO(troupe("predict", case.name, case.data))))[1:]
        first = 1 if self.labels else 0
        self.type = np.float64 if case.origin else np.float32
        outputs = [row[first:][: facts["outputs"]] for row in printed]
        self.expected = np.array(outputs, self.type) - case.origin
        spread = self.expected.astype(float).std(axis=0).max() / np.abs(self.expected).max()
        assert spread > 1e-3, f"{case.name} hardly depends on its input, so it tests nothing"

    def compare(self, who: str, found: np.ndarray) -> None:
        """Each probability is held to its own size. A regression value may be a difference that is
        nearly zero, so it is held to the size of the row's largest."""
        case, expected = self.case, self.expected
        found = found - case.origin
        assert found.shape == expected.shape, (case.name, who, found.shape)
        size = expected if self.labels else np.abs(expected).max(axis=1, keepdims=True)
        errors = (np.abs(found - expected) / np.maximum(size, 1e-30)).max(axis=1)
        close = errors <= case.tolerance if case.tolerance else (found == expected).all(axis=1)
        apart = np.flatnonzero(~close)
        for row in apart:
            excused = case.near_ties and len(apart) <= 3 and is_near_tie(case, row)
            assert excused, f"{case.name}, {who}, row {row}: {found[row]}; expected {expected[row]}"
        print(f"{case.name:14}{who:44}error {errors[close].max():.1e}, near-ties {len(apart)}")

    def check_onnx(self) -> None:
        model = onnx.load(f"{self.case.name}.onnx")
        onnx.checker.check_model(model, full_check=True)
        assert (model.ir_version, model.opset_import[0].version) == (7, 13)
        labels = {f"label_{place}": label for place, label in enumerate(self.labels)}
        assert {entry.key: entry.value for entry in model.metadata_props} == labels
        session = session_of(model)
        assert [each.name for each in session.get_inputs()] == list(self.case.inputs)
        self.compare(f"ONNX, batch {ROWS}", session.run(None, self.case.inputs)[0])
        singly = [session.run(None, one_row(self.case, row))[0] for row in range(ROWS)]
        self.compare("ONNX, batch 1", np.concatenate(singly))
        if "input" in self.case.inputs:
            assert np.isnan(session.run(None, {"input": self.case.inputs["input"] * np.nan})).all()
        else:
            (reference,) = ReferenceEvaluator(model).run(None, self.case.inputs)
            self.compare("ONNX's reference", reference)

    def write_rows(self) -> None:
        with Path(f"{self.case.name}.in").open("wb") as file:
            for row in zip(*self.case.inputs.values(), strict=True):
                for cell in row:
                    file.write(cell.encode() + b"\0" if isinstance(cell, str) else cell.tobytes())

    def statements(self) -> str:
        """For driver.hpp's `Files`: predicts each row, then writes the labels."""
        inputs = self.case.inputs
        cells = ["files.word()" if x.dtype == object else "files.number()" for x in inputs.values()]
        array = "input" in inputs
        row = "files.values<Input>(input_count)" if array else f"Row{{{', '.join(cells)}}}"
        of_sample = "predict" if array else "predict_encoded"
        return f"""{{
          using namespace troupe_models::{self.case.name};
          static Scratch scratch;
          static Output output[output_count];
          Files files("{self.case.name}");
          for (int i = 0; i < {ROWS}; ++i) {{
            if (!predict({row}, output, scratch)) return 1;
            files.write(output, output_count);
          }}
          if ({of_sample}(ending_in_infinity<Input>(input_count), output, scratch)) return 2;
          {"for (const char* name : label_names) files.write(name);" if self.labels else ""}
        }}"""

    def check_written(self, compiler: str) -> None:
        written = Path(f"{self.case.name}.out").read_bytes()
        values, names = written[: self.expected.nbytes], written[self.expected.nbytes :]
        self.compare(f"header, {compiler}", np.frombuffer(values, self.type).reshape(ROWS, -1))
        assert names.decode().split("\0")[:-1] == self.labels


def check_headers(exports: list[Export], compiler: str) -> None:
    """One program holds all models, and in another file a second model of the same name as one."""
    lines = ['#include "driver.hpp"', *(f'#include "{each.case.name}.hpp"' for each in exports)]
    lines += ["float namesake();", "int main() {"]
    lines += [*(each.statements() for each in exports), "return namesake() == 2 ? 0 : 3;", "}"]
    Path("main.cpp").write_text("\n".join(lines))
    here = Path(__file__).parent
    Path("other").mkdir(exist_ok=True)
    troupe("export", "gate_ties", "--header", "other/bits.hpp")
    command = [*compiler.split(), *FLAGS.split(), "-I.", f"-I{here}"]
    subprocess.run([*command, "-fno-inline", "-c", here / "namesake.cpp"], check=True)
    subprocess.run([*command, "main.cpp", "namesake.o", "-o", "main"], check=True)
    subprocess.run(["./main"], check=True)
    for each in exports:
        each.check_written(compiler)
    needs = subprocess.check_output(["nm", "-u", "-j", "namesake.o"], text=True).split()
    assert set(needs) <= MAY_CALL, needs


def main(programs: Path, compilers: list[str]) -> None:
    Path("troupe").symlink_to(programs / "troupe")
    subprocess.run([programs / "make_export_models"], check=True)
    exports = [Export(case) for case in cases()]
    for each in exports:
        each.check_onnx()
        each.write_rows()
    for compiler in compilers:
        for variant in VARIANTS:
            check_headers(exports, f"{compiler} {variant}")


if __name__ == "__main__":
    path = Path(sys.argv[1]).resolve()
    with tempfile.TemporaryDirectory() as temporary, contextlib.chdir(temporary):
        main(path, sys.argv[2:])
