"""`assemble.py CHIP,... EXAMPLE...` compiles examples, and has ptxas assemble their kernels."""

import subprocess
import sys
from pathlib import Path

for chip in sys.argv[1].split(","):
    for example in sys.argv[2:]:
        bundle = Path(f"{chip}-{Path(example).stem}")
        command = ["fam-compile", example, f"--chip={chip}", "--ptxas=none", "-o", bundle]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        for ptx in bundle.glob("*.ptx"):
            subprocess.run(["ptxas", f"-arch={chip}", "-O0", ptx, "-o", "kernel.cubin"], check=True)
    print(f"{chip}: assembled {len(list(Path().glob(f'{chip}-*/*.ptx')))} kernels")
