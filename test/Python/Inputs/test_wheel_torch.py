"""The installed wheel beside PyTorch's compilers, each of which has an LLVM of its own."""

import subprocess
import sys

import numpy as np
import triton
import triton.language as tl

import family


def run(script):
    subprocess.run([sys.executable, "-W", "error:Family", "-c", script], check=True)


def test_pytorch_finds_the_backend_by_its_entry_point():
    run("""
import sys, torch, torch_mlir.ir
assert "family" not in sys.modules
x = torch.arange(8.0)
assert torch.equal(torch.compile(lambda x: x * x + 1, backend="family")(x), x * x + 1)
assert "torch_mlir" in sys.modules and "libfamily.so" in open("/proc/self/maps").read()
""")


def test_beside_triton(tmp_path, monkeypatch):
    monkeypatch.setenv("TRITON_CACHE_DIR", str(tmp_path))

    @triton.jit
    def clear(x):
        tl.store(x, 0.0)

    source = triton.compiler.ASTSource(clear, {"x": "*fp32"})
    for capability in (80, 90):
        target = triton.backends.compiler.GPUTarget("cuda", capability, 32)
        assert f".target sm_{capability}" in triton.compile(source, target=target).asm["ptx"]
        square = family.compile("""func.func @f(%x: tensor<4xf32>) -> tensor<4xf32> {
          %y = linalg.square ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>) -> tensor<4xf32>
          return %y : tensor<4xf32>
        }""")
        assert square(np.arange(4, dtype=np.float32)).tolist() == [0, 1, 4, 9]
