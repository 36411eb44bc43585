"""Configuration of the lit tests."""

import os
import sys
from pathlib import Path

import lit.formats

source, build = Path(config.source_root), Path(config.build_root)
config.name = "Family"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".toml", ".test"]
config.excludes = ["Inputs", "unit", "fuzz"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")
config.environment["PATH"] = os.pathsep.join(
    [str(build / "bin"), config.llvm_tools_dir, str(Path(config.ptxas).parent), os.environ["PATH"]]
)
shared = source.parent / "shared"
config.substitutions += [
    ("%python", sys.executable),
    ("%root", str(source)),
    ("%{shared}", str(shared)),
]
if shared.is_dir():
    config.available_features.add("shared")
