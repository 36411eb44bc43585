"""The rings, copies and products that the kernels of hopper_kernels.py share."""

from hopper_text import SHARED


class Ring:
    """The `full` and `empty` barriers of a ring of stages. Positions count up without wrapping."""

    def __init__(self, k, offset, stages):
        self.k, self.offset, self.stages = k, offset, stages

    def barrier(self, which, position):
        slot = self.k.const(position) % self.stages
        return self.k.at(slot * 8 + (self.offset + which * self.stages * 8))

    def init(self, releases):
        for s in range(self.stages):
            for which, count in enumerate((1, releases)):
                self.k.op(
                    f"nvvm.mbarrier.init {self.barrier(which, s)}, {self.k.const(count)} : "
                    f"{SHARED}, i32"
                )

    def wait(self, which, position):
        # A fresh barrier passes a wait on parity 1, so the first lap of `empty` never blocks.
        parity = ((self.k.const(position) // self.stages) & 1) ^ which
        self.k.op(
            f"nvvm.mbarrier.try_wait.parity {self.barrier(which, position)}, {parity}, "
            f"{self.k.const(10_000_000)} : {SHARED}, i32, i32"
        )

    def acquire(self, position, size):
        self.wait(1, position)
        full = self.barrier(0, position)
        self.k.op(
            f"nvvm.mbarrier.arrive.expect_tx {full}, {self.k.const(size)} : {SHARED}, i32 -> i64",
            "i64",
        )
        return full

    def release(self, position, lane, cluster=1):
        """One arrival per warpgroup at each block of the cluster; `lane` is 0..127."""
        empty = self.barrier(1, position)
        with self.k.when(lane < cluster):
            if cluster == 1:
                self.k.op(f"nvvm.mbarrier.arrive {empty} : {SHARED} -> i64", "i64")
            else:
                remote = self.k.op(
                    f"nvvm.mapa {empty}, {lane} : {SHARED} -> !llvm.ptr<7>", "!llvm.ptr<7>"
                )
                self.k.op(f"nvvm.mbarrier.arrive {remote} : !llvm.ptr<7>")


def tma_load(k, tensor, offset, full, column, row, multicast=0):
    target = k.at(offset).cast("llvm.addrspacecast", "!llvm.ptr<7>")
    mask = f"multicast_mask = {k.const(multicast, 'i16')}" if multicast else ""
    k.op(
        f"nvvm.cp.async.bulk.tensor.shared.cluster.global {target}, {tensor}, {full}, "
        f"box[{k.const(column)}, {k.const(row)}] {mask} : !llvm.ptr<7>, !llvm.ptr"
    )


def descriptor(k, offset, leading=16):
    """A wgmma operand in shared memory: 128-byte swizzle, 1024 bytes between groups of 8 rows."""
    address = (k.at(offset).cast("llvm.ptrtoint", "i32") & 0x3FFFF) // 16
    return address.cast("arith.extui", "i64") | ((leading // 16) << 16 | 64 << 32 | 1 << 62)


def wgmma(k, acc, a, b, kind="bf16", b_layout="col", keep=True):
    packed = k.pack(acc)
    return k.unpack(
        k.op(
            f"nvvm.wgmma.mma_async {a}, {b}, {packed}, #nvvm.shape<m = 64, n = {2 * len(acc)}, "
            f"k = {16 if kind == 'bf16' else 32}>, D [<f32>, <{'one' if keep else 'zero'}>], "
            f"A [<{kind}>, <one>, <row>], B [<{kind}>, <one>, <{b_layout}>] : {packed.type} -> "
            f"{packed.type}",
            packed.type,
        )
    )


def wgmma_from_registers(k, acc, a, b):
    """A in four registers, B row-major. The nvvm dialect has no such form."""
    n = len(acc)

    def registers(start, count):
        return "{" + ", ".join(f"${start + i}" for i in range(count)) + "}"

    return k.tied_asm(
        f"wgmma.mma_async.sync.aligned.m64n{2 * n}k16.f32.bf16.bf16 "
        f"{registers(0, n)}, {registers(2 * n, 4)}, ${2 * n + 4}, 1, 1, 1, 1;",
        acc,
        [*a, b],
    )


def wgmma_wait(k, pending, acc=None):
    k.op(f"nvvm.wgmma.wait.group.sync.aligned {pending}")
    # The wait has no operands: without this tie LLVM may move uses of `acc` above it.
    return k.tied_asm("", acc) if acc else None


def exp2(k, x):
    return k.op(f'llvm.call_intrinsic "llvm.nvvm.ex2.approx.ftz.f32"({x}) : (f32) -> f32', "f32")


def shuffle(k, x, distance):
    return k.op(
        f"nvvm.shfl.sync bfly {k.const(-1)}, {x}, {k.const(distance)}, {k.const(31)} : f32 -> f32",
        "f32",
    )


def named_barrier(k, number, threads, op="barrier"):
    k.op(f"nvvm.{op} id = {k.const(number)} number_of_threads = {k.const(threads)}")


def store_64x64(k, tensor, offset, acc, lane, group, column, row, in_flight):
    """32 accumulators a thread, through a swizzled bf16 buffer, to global memory."""
    with k.when(lane.eq(0)):
        k.op(f"nvvm.cp.async.bulk.wait_group {in_flight} {{read}}")
    named_barrier(k, group + 1, 128)
    line = lane // 32 * 16 + lane % 16
    for i in range(4):
        chunk = (lane % 32 // 16 + 2 * i) ^ (lane % 8)
        pairs = [k.bf16_pair(*acc[8 * i + 2 * j : 8 * i + 2 * j + 2]) for j in range(4)]
        k.op(
            f"nvvm.stmatrix {k.at(line * 128 + chunk * 16 + offset)}, {', '.join(map(str, pairs))} "
            "{layout = #nvvm.mma_layout<row>, shape = #nvvm.ld_st_matrix_shape<m = 8, n = 8>, "
            f"eltType = #nvvm.ld_st_matrix_elt_type<b16>}} : {SHARED}, i32, i32, i32, i32"
        )
    k.op(
        "nvvm.fence.proxy {kind = #nvvm.proxy_kind<async.shared>, space = #nvvm.shared_space<cta>}"
    )
    named_barrier(k, group + 1, 128)
    with k.when(lane.eq(0)):
        k.op(
            f"nvvm.cp.async.bulk.tensor.global.shared.cta {tensor}, {k.at(offset)}, "
            f"box[{k.const(column)}, {row}] : !llvm.ptr, {SHARED}"
        )
        k.op("nvvm.cp.async.bulk.commit.group")


def start(k, rings, releases, cluster=1):
    """Starts the barriers, and returns the warp-uniform warpgroup and the thread within it."""
    thread = k.sreg("tid.x")
    with k.when(thread.eq(0)):
        for ring in rings:
            ring.init(releases)
        k.op("nvvm.fence.mbarrier.init")
    k.op("nvvm.cluster.arrive\nnvvm.cluster.wait" if cluster > 1 else "nvvm.barrier0")
    group = k.op(
        f"nvvm.shfl.sync idx {k.const(-1)}, {thread // 128}, {k.const(0)}, {k.const(31)} : i32 "
        f"-> i32",
        "i32",
    )
    return group, thread % 128
