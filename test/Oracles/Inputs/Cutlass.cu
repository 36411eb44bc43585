// C = A * B' / 2 + 2 * C in bf16, by CUTLASS's cooperative kernel with
// multicast in clusters of two.

#include "Buffer.h"

#include <cutlass/cutlass.h>

#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

namespace c = cutlass;
using T = c::bfloat16_t;
using Rows = c::layout::RowMajor;
using Tile = cute::Shape<cute::_128, cute::_128, cute::_64>;
using Pair = cute::Shape<cute::_2, cute::_1, cute::_1>;
using Store = c::epilogue::collective::CollectiveBuilder<
    c::arch::Sm90, c::arch::OpClassTensorOp, Tile, Pair,
    c::epilogue::collective::EpilogueTileAuto, float, float, T, Rows, 8, T,
    Rows, 8, c::epilogue::TmaWarpSpecializedCooperative>::CollectiveOp;
using Loop = c::gemm::collective::CollectiveBuilder<
    c::arch::Sm90, c::arch::OpClassTensorOp, T, Rows, 8, T,
    c::layout::ColumnMajor, 8, float, Tile, Pair,
    c::gemm::collective::StageCount<4>,
    c::gemm::KernelTmaWarpSpecializedCooperative>::CollectiveOp;
using Kernel =
    c::gemm::kernel::GemmUniversal<cute::Shape<int, int, int>, Loop, Store>;
using Gemm = c::gemm::device::GemmUniversalAdapter<Kernel>;

extern "C" cudaError_t gemm(const T *a, const T *b, T *c, int m, int n, int k) {
  Buffer<T> left(m * k, a), right(n * k, b), addend(m * n, c), result(m * n);
  Kernel::StrideA operandRows{k, {}, 0}, resultRows{n, {}, 0};
  Gemm::Arguments arguments{
      cutlass::gemm::GemmUniversalMode::kGemm,
      {m, n, k},
      {left.data, operandRows, right.data, operandRows},
      {{0.5F, 2.0F}, addend.data, resultRows, result.data, resultRows}};
  if (Gemm().run(arguments) != cutlass::Status::kSuccess)
    return cudaErrorUnknown;
  return result.read(c);
}
