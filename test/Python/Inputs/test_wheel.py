"""The installed wheel; `tools/dev wheel` runs these in a fresh environment."""

import importlib.metadata
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import family

ROOT = Path(__file__).parents[3]
PACKAGE = Path(family.__file__).parent
LIBRARIES = [*PACKAGE.glob("lib/*.so")]
DRIVER = PACKAGE / "lib/fam-sim/libcuda.so.1"
BINARIES = [*PACKAGE.glob("bin/*"), *LIBRARIES, DRIVER]
LLVM = Path("/usr/lib/llvm-22")
MAIN_JOB = ROOT / "docs/examples/linear_gelu.mlir"


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def test_size():
    wheel = Path(os.environ["FAMILY_WHEEL"])
    if not wheel.is_file():
        pytest.skip("pip kept no wheel")
    assert wheel.stat().st_size < 40e6


def test_every_tool_is_on_the_path():
    tools = sorted(path.name for path in ROOT.glob("tools/fam-*"))
    assert sorted(path.name for path in PACKAGE.glob("bin/*")) == tools
    for tool in tools:
        assert Path(shutil.which(tool)).parent == Path(sys.prefix, "bin")
        assert tool in output_of(tool, "--help")
    # The tools share a library, but not their options.
    assert "--emit-toml" not in output_of("fam-lsp-server", "--help-hidden")


def test_the_main_job(tmp_path):
    assert ": ok," in output_of("fam-run", MAIN_JOB, "--check")
    assert ": ok," in output_of("fam-sim", "--", "fam-run", MAIN_JOB, "--check", "--device=cuda")
    output_of("fam-compile", MAIN_JOB, "--chip=sm_90a", "--ptxas=none", "-o", tmp_path / "job")
    assert any("wgmma" in path.read_text() for path in tmp_path.glob("job/*.ptx"))


@pytest.mark.parametrize("binary", BINARIES, ids=lambda path: path.name)
def test_needs_only_the_c_library(binary):
    dynamic = output_of(LLVM / "bin/llvm-readelf", "--dynamic", binary)
    needed = set(re.findall(r"NEEDED.*\[(.*)\.so", dynamic))
    assert needed <= {"libc", "libm", "libgcc_s", "ld-linux-x86-64", "libfamily"}
    folder = "$ORIGIN/.." if binary == DRIVER else "$ORIGIN/../lib"
    assert set(re.findall(r"R(?:UN)?PATH.*\[(.*)\]", dynamic)) <= {folder}


def test_one_compiler_that_shows_only_c_functions():
    assert [path.name for path in BINARIES if path.stat().st_size > 8e6] == ["libfamily.so"]
    for library in LIBRARIES:
        names = output_of(LLVM / "bin/llvm-nm", "-Dj", "--defined-only", library).split()
        assert "familyBundleRead" in names and all(name.startswith("family") for name in names)


@pytest.mark.parametrize("order", ["theirs(); ours()", "ours(); theirs(); ours()"])
def test_beside_the_shared_llvm(order):
    script = f"""
import ctypes, family, numpy
def theirs():
    ctypes.CDLL("{LLVM}/lib/libMLIR.so", ctypes.RTLD_GLOBAL)
    ctypes.CDLL("{LLVM}/lib/libLLVM.so", ctypes.RTLD_GLOBAL).LLVMInitializeNVPTXTargetInfo()
def ours():
    row_sum = family.compile("{ROOT}/docs/examples/scalar/sum.mlir", device="sim")
    print(row_sum(numpy.ones((1, 7), numpy.float32)))
{order}
"""
    assert output_of(sys.executable, "-c", script).split() == ["[7.]"] * order.count("ours")


def test_licences():
    names = {path.name for path in importlib.metadata.files("family") if "licenses" in path.parts}
    assert names >= {"LICENSE", "llvm.txt", "boost.txt", "tomlplusplus.txt", "zlib.txt", "zstd.txt"}
