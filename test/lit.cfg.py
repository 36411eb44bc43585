"""Configuration of the lit tests."""

import ctypes
import os
import shutil
import sys
from pathlib import Path

import lit.formats


def has_gpu():
    try:
        return ctypes.CDLL("libcuda.so.1").cuInit(0) == 0
    except OSError:
        return False


source, build = Path(config.source_root), Path(config.build_root)
config.name = "Family"
config.test_format = lit.formats.ShTest()
config.suffixes = [".mlir", ".toml", ".test"]
config.excludes = ["Inputs", "fuzz"]
config.test_source_root = str(source / "test")
config.test_exec_root = str(build / "test")

folders = [str(build / "bin"), config.llvm_tools_dir]
folders += [str(Path(tool).parent) for tool in config.cuda_tools if Path(tool).is_file()]
path = os.pathsep.join([*folders, os.environ["PATH"]])
config.environment["PATH"] = path
for name in ("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"):
    if name in os.environ:
        config.environment[name] = os.environ[name]

shared = source.parent / "shared"
config.substitutions += [
    ("%python", sys.executable),
    ("%root", str(source)),
    ("%{shared}", str(shared)),
    ("%{build}", str(build)),
    ("%{mock-cuda}", f"env LD_LIBRARY_PATH={build / 'test/mock-cuda'}"),
]
features = {
    "shared": shared.is_dir(),
    "gpu": has_gpu(),
    "ptxas": shutil.which("ptxas", path=path),
    "nvdisasm": shutil.which("nvdisasm", path=path),
    "chromium": shutil.which("chromium", path=path),
}
config.available_features.update(name for name, present in features.items() if present)
