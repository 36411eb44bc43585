"""The benchmarks' input, a bf16 linear layer in linalg, and its compiled form on a GPU."""

import ctypes
import subprocess
from collections.abc import Sequence
from pathlib import Path


def write_linear(folder: Path, m: int, n: int, k: int) -> Path:
    """Writes x[m, k] times w[n, k] transposed as an MLIR file, and returns its path."""
    x, w, y = (f"tensor<{rows}x{columns}xbf16>" for rows, columns in ((m, k), (n, k), (m, n)))
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / f"linear_{m}x{n}x{k}.mlir"
    path.write_text(f"""func.func @linear(%x: {x}, %w: {w}) -> {y} {{
  %zero = arith.constant 0.0 : bf16
  %empty = tensor.empty() : {y}
  %zeros = linalg.fill ins(%zero : bf16) outs(%empty : {y}) -> {y}
  %y = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>,
      affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%x, %w : {x}, {w}) outs(%zeros : {y}) -> {y}
  return %y : {y}
}}
""")
    return path


def run_tool(*command: str | Path) -> subprocess.CompletedProcess[str]:
    """Runs one of Family's tools, and exits with its message if it fails."""
    try:
        result = subprocess.run(command, capture_output=True, text=True)
    except OSError as error:
        raise SystemExit(f"cannot run {command[0]}: {error.strerror}") from None
    if result.returncode != 0:
        raise SystemExit(f"{command[0]} failed:\n{result.stderr}")
    return result


class Launcher:
    """A bundle on the first GPU, in the CUDA context that PyTorch uses too."""

    def __init__(self, bin_folder: Path, bundle: Path) -> None:
        self.library = ctypes.CDLL(str(bin_folder.resolve() / "libfamily-bench.so"))
        self.library.familyOpen.restype = self.library.familyLaunch.restype = ctypes.c_char_p
        self.handle = ctypes.c_void_p()
        self.check(self.library.familyOpen(bytes(bundle), ctypes.byref(self.handle)))

    def launch(self, addresses: Sequence[int], stream: int) -> None:
        """Enqueues a call, given the address of each input and then of each result."""
        tensors = (ctypes.c_uint64 * len(addresses))(*addresses)
        count, queue = ctypes.c_size_t(len(addresses)), ctypes.c_uint64(stream)
        self.check(self.library.familyLaunch(self.handle, tensors, count, queue))

    @staticmethod
    def check(problem: bytes | None) -> None:
        if problem is not None:
            raise SystemExit(f"error: {problem.decode(errors='replace')}")
