"""Shows that check_includes.py refuses each kind of wrong include, in a copy of this tree."""

import shutil
import tempfile
import unittest
from pathlib import Path

from check_includes import ROOT, faults_in, sources

OWN = "include/troupe/"

# A file, the line that it gains, and what the check must then say.
WRONG = [
    (OWN + "core/view.hpp", '#include "troupe/cpu/team.hpp"', "which is above it"),
    (OWN + "cpu/kwta/rows.hpp", '#include "../../layers/relu.hpp"', "which is above it"),
    (OWN + "train/fit.hpp", "#  include <troupe/io/json.hpp>", "which is above it"),
    ("cuda/src/device.cpp", '#include "troupe/model.hpp"', "which is above it"),
    (OWN + "io/json.hpp", '#include "../../../examples/spirals.hpp"', "which is above it"),
    ("examples/spirals.hpp", '#include "../tests/support/catch.hpp"', "which is in no part"),
    (OWN + "novel/thing.hpp", "", "give its folder a level"),
    ("novel/thing.cpp", "", "give its folder a level"),
    (OWN + "samplers/sampler.hpp", '#include "troupe/layers/relu.hpp"', "parts include each other"),
    (OWN + "core/view.hpp", '#include "troupe/core/step.hpp"', "files include each other"),
    ("cuda/src/kwta.cu", '#include "troupe/core/matrix.hpp"', "matrix.hpp -> Eigen/Core, but nvcc"),
    (OWN + "optimizers/sgd.hpp", '#include "troupe/cpu/simd.hpp"', "nvcc compiles policies"),
    (OWN + "model/parts.hpp", "#include <zlib.h>", "parts.hpp -> zlib.h, but it must need"),
    (OWN + "data/split.hpp", "#include <nlohmann/json.hpp>", "json.hpp, but it must need"),
    (OWN + "train/fit.hpp", "#include <mpi.h>", "fit.hpp -> mpi.h, but it must need"),
]


class WrongIncludes(unittest.TestCase):
    def test_each_is_refused(self) -> None:
        root = Path(self.enterContext(tempfile.TemporaryDirectory()))
        for file in sources(ROOT):
            (root / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / file, root / file)
        self.assertEqual(faults_in(root), [])

        for file, line, complaint in WRONG:
            path = root / file
            path.parent.mkdir(exist_ok=True)
            before = path.read_text() if path.exists() else None
            path.write_text(f"{before or ''}{line}\n")
            with self.subTest(file=file, line=line):
                self.assertIn(complaint, "\n".join(faults_in(root)))
            if before is None:
                path.unlink()
            else:
                path.write_text(before)


if __name__ == "__main__":
    unittest.main()
