"""Writes the text of small nvvm kernels."""

MAP = "!llvm.ptr {llvm.byval = !llvm.array<128 x i8>, llvm.align = 64 : i64, nvvm.grid_constant}"
SHARED, GLOBAL = "!llvm.ptr<3>", "!llvm.ptr<1>"
BARRIER = 49152


def struct(kind, count):
    return f"!llvm.struct<({', '.join([kind] * count)})>"


class Kernel:
    def __init__(self, **parameters):
        signature = ", ".join(f"%{name}: {kind}" for name, kind in parameters.items())
        self.lines = [
            "llvm.mlir.global external @smem() {addr_space = 3 : i32, alignment = "
            "1024 : i64} : !llvm.array<0 x i8>",
            f"llvm.func @kernel({signature}) attributes {{nvvm.kernel}} {{",
            f"%smem = llvm.mlir.addressof @smem : {SHARED}",
            "%t = nvvm.read.ptx.sreg.tid.x : i32",
        ]

    def do(self, *lines):
        self.lines += lines

    def value(self, text):
        self.do(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def constant(self, number, kind="i32"):
        return self.value(f"arith.constant {number} : {kind}")

    def at(self, offset, per_thread=0, base="%smem", space=SHARED):
        """The address `offset + thread * per_thread` bytes past `base`."""
        kind = f"!llvm.array<{per_thread} x i8>"
        own = self.value(f"llvm.getelementptr {base}[%t] : ({space}, i32) -> {space}, {kind}")
        return self.value(f"llvm.getelementptr {own}[{offset}] : ({space}) -> {space}, i8")

    def load_words(self, base, count, kind="i32"):
        return [
            self.value(f"llvm.load {self.at(4 * i, 4 * count, base, GLOBAL)} : {GLOBAL} -> {kind}")
            for i in range(count)
        ]

    def store_words(self, words, kind):
        for i, word in enumerate(words):
            self.do(
                f"llvm.store {word}, {self.at(4 * i, 4 * len(words), '%out', GLOBAL)} : "
                f"{kind}, {GLOBAL}"
            )

    def unpack(self, packed, kind, count):
        return [
            self.value(f"llvm.extractvalue {packed}[{i}] : {struct(kind, count)}")
            for i in range(count)
        ]

    def corner(self, origin):
        return f"box[{', '.join(map(self.constant, origin))}]"

    def fetch(self, boxes, size):
        """Thread 0 loads each (map, shared offset, origin), and all wait."""
        full, zero, one = self.at(BARRIER), self.constant(0), self.constant(1)
        self.do(f"scf.if {self.value(f'arith.cmpi eq, %t, {zero} : i32')} {{")
        self.do(f"nvvm.mbarrier.init {full}, {one} : {SHARED}, i32", "nvvm.fence.mbarrier.init")
        self.do(f"nvvm.mbarrier.arrive.expect_tx {full}, {self.constant(size)} : {SHARED}, i32")
        for tensor, offset, origin in boxes:
            to = self.value(f"llvm.addrspacecast {self.at(offset)} : {SHARED} to !llvm.ptr<7>")
            operands = f"{to}, {tensor}, {full}, {self.corner(origin)}"
            self.do(
                f"nvvm.cp.async.bulk.tensor.shared.cluster.global {operands} : "
                f"!llvm.ptr<7>, !llvm.ptr"
            )
        self.do(
            "}",
            "nvvm.barrier0",
            f"nvvm.mbarrier.try_wait.parity {full}, {zero}, {one} : {SHARED}, i32, i32",
        )

    def run(self, folder, words, kind):
        text = "\n".join([*self.lines, "llvm.return", "}"])
        return folder.launch(text, f"shared={BARRIER + 8} {words}", kind)
