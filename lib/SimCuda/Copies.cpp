// Copies and fills.

#include "SimCuda/Gate.h"

#include <cstring>

using namespace mlir::family::simcuda;
using llvm::SaturatingMultiplyAdd;
using llvm::Twine;

namespace {
/// The width is in bytes.
struct Extent {
  bool isEmpty() const { return !width || !height || !depth; }
  size_t width, height = 1, depth = 1;
};

/// One side of a copy.
struct Place {
  CUdeviceptr at(size_t row, size_t slice) const {
    return address + row * pitch + slice * slicePitch;
  }
  bool isOnDevice() const {
    Block *block = Block::find(address);
    return block && !block->isOnHost();
  }
  /// A graph's memory is there only while the work `runs`.
  CUresult check(const Extent &extent, bool runs) const;

  CUmemorytype type;
  CUdeviceptr address;
  size_t pitch = 0, slicePitch = 0;
};
} // namespace

CUresult Place::check(const Extent &extent, bool runs) const {
  CU_REQUIRE(type == CU_MEMORYTYPE_HOST || type == CU_MEMORYTYPE_DEVICE ||
                 type == CU_MEMORYTYPE_UNIFIED,
             NOT_SUPPORTED, "the simulator has no CUDA arrays");
  CU_REQUIRE((extent.height == 1 && extent.depth == 1) || pitch >= extent.width,
             INVALID_VALUE, "the pitch is less than the width");
  size_t bytes = SaturatingMultiplyAdd(
      extent.depth - 1, slicePitch,
      SaturatingMultiplyAdd(extent.height - 1, pitch, extent.width));
  auto refuse = [&](const Twine &problem) {
    return fail(CUDA_ERROR_INVALID_VALUE,
                "the " + Twine(bytes) + " bytes at 0x" +
                    Twine::utohexstr(address) + " " + problem);
  };
  Block *block = Block::find(address);
  if (!block)
    return type != CU_MEMORYTYPE_DEVICE && isMappedOnHost(address, bytes)
               ? CUDA_SUCCESS
               : refuse("were freed, or never allocated");
  if (!block->isLive && (runs || !block->isOfGraph))
    return refuse("were freed");
  if (bytes > block->bytes - (address - block->address))
    return refuse("end past their allocation of " + Twine(block->bytes));
  if (type == CU_MEMORYTYPE_HOST && !block->isOnHost())
    return refuse("are on the device, not the host");
  return CUDA_SUCCESS;
}

static llvm::Error copyRow(CUdeviceptr to, bool toDevice, CUdeviceptr from,
                           bool fromDevice, size_t bytes) {
  llvm::MutableArrayRef target(reinterpret_cast<char *>(to), bytes),
      source(reinterpret_cast<char *>(from), bytes);
  if (toDevice)
    return fromDevice ? simulator().copy(to, from, bytes, 0)
                      : simulator().upload(to, source);
  if (fromDevice)
    return simulator().download(target, from);
  std::memmove(target.data(), source.data(), bytes);
  return llvm::Error::success();
}

static CUresult copy(Place to, Place from, Extent extent, Stream &stream) {
  if (extent.isEmpty())
    return checkUsable(stream);
  CU_TRY(to.check(extent, false));
  CU_TRY(from.check(extent, false));
  auto run = [=] {
    CU_TRY(to.check(extent, true));
    CU_TRY(from.check(extent, true));
    bool toDevice = to.isOnDevice(), fromDevice = from.isOnDevice();
    for (size_t slice = 0; slice < extent.depth; ++slice)
      for (size_t row = 0; row < extent.height; ++row)
        CU_TRY(failIf(copyRow(to.at(row, slice), toDevice, from.at(row, slice),
                              fromDevice, extent.width),
                      CUDA_ERROR_INVALID_VALUE));
    return CUDA_SUCCESS;
  };
  return submit(stream, {CU_GRAPH_NODE_TYPE_MEMCPY, run});
}

static Place onHost(const void *pointer) {
  return {CU_MEMORYTYPE_HOST, reinterpret_cast<CUdeviceptr>(pointer)};
}

static CUresult copyAnyOn(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                          Stream &stream) {
  return copy({CU_MEMORYTYPE_UNIFIED, to}, {CU_MEMORYTYPE_UNIFIED, from},
              {bytes}, stream);
}

static CUresult uploadOn(CUdeviceptr to, const void *from, size_t bytes,
                         Stream &stream) {
  return copy({CU_MEMORYTYPE_DEVICE, to}, onHost(from), {bytes}, stream);
}

static CUresult downloadOn(void *to, CUdeviceptr from, size_t bytes,
                           Stream &stream) {
  return copy(onHost(to), {CU_MEMORYTYPE_DEVICE, from}, {bytes}, stream);
}

static CUresult copyOnDeviceOn(CUdeviceptr to, CUdeviceptr from, size_t bytes,
                               Stream &stream) {
  return copy({CU_MEMORYTYPE_DEVICE, to}, {CU_MEMORYTYPE_DEVICE, from}, {bytes},
              stream);
}

/// `start` is the place of the corner that is copied.
static Place inArray(CUmemorytype type, const void *host, CUdeviceptr device,
                     size_t pitch, size_t rows, std::array<size_t, 3> start) {
  Place place{type, type == CU_MEMORYTYPE_HOST ? onHost(host).address : device,
              pitch, pitch * rows};
  place.address = place.at(start[1], start[2]) + start[0];
  return place;
}

static CUresult copy2DOn(const CUDA_MEMCPY2D &p, Stream &stream) {
  return copy(inArray(p.dstMemoryType, p.dstHost, p.dstDevice, p.dstPitch, 0,
                      {p.dstXInBytes, p.dstY, 0}),
              inArray(p.srcMemoryType, p.srcHost, p.srcDevice, p.srcPitch, 0,
                      {p.srcXInBytes, p.srcY, 0}),
              {p.WidthInBytes, p.Height}, stream);
}

static CUresult copy3DOn(const CUDA_MEMCPY3D &p, Stream &stream) {
  CU_REQUIRE(p.Depth <= 1 || std::min(p.dstHeight, p.srcHeight) >= p.Height,
             INVALID_VALUE, "a slice has fewer rows than are copied");
  return copy(inArray(p.dstMemoryType, p.dstHost, p.dstDevice, p.dstPitch,
                      p.dstHeight, {p.dstXInBytes, p.dstY, p.dstZ}),
              inArray(p.srcMemoryType, p.srcHost, p.srcDevice, p.srcPitch,
                      p.srcHeight, {p.srcXInBytes, p.srcY, p.srcZ}),
              {p.WidthInBytes, p.Height, p.Depth}, stream);
}

/// Calls `function` on the default stream, for which the host waits.
template <auto function, typename... Arguments>
static CUresult waiting(Arguments... arguments) {
  Stream &stream = *Stream::find(nullptr);
  CU_TRY(waitForStream(stream));
  return function(arguments..., stream);
}

static constexpr auto copyAny =
    waiting<copyAnyOn, CUdeviceptr, CUdeviceptr, size_t>;
static constexpr auto upload =
    waiting<uploadOn, CUdeviceptr, const void *, size_t>;
static constexpr auto download =
    waiting<downloadOn, void *, CUdeviceptr, size_t>;
static constexpr auto copyOnDevice =
    waiting<copyOnDeviceOn, CUdeviceptr, CUdeviceptr, size_t>;
static constexpr auto copy2D = waiting<copy2DOn, const CUDA_MEMCPY2D &>;
static constexpr auto copy3D = waiting<copy3DOn, const CUDA_MEMCPY3D &>;

template <typename Word>
static CUresult fillRowsOn(CUdeviceptr address, size_t pitch, Word value,
                           size_t count, size_t rows, Stream &stream) {
  Place to{CU_MEMORYTYPE_DEVICE, address, pitch};
  Extent extent{llvm::SaturatingMultiply(count, sizeof value), rows};
  if (extent.isEmpty())
    return checkUsable(stream);
  CU_REQUIRE(address % sizeof value == 0 &&
                 (rows == 1 || pitch % sizeof value == 0),
             INVALID_VALUE, "a fill is not aligned to its elements");
  CU_TRY(to.check(extent, false));
  auto run = [=] {
    CU_TRY(to.check(extent, true));
    llvm::ArrayRef pattern(reinterpret_cast<const char *>(&value),
                           sizeof value);
    for (size_t row = 0; row < rows; ++row)
      CU_TRY(failIf(simulator().fill(to.at(row, 0), pattern, count, 0),
                    CUDA_ERROR_INVALID_VALUE));
    return CUDA_SUCCESS;
  };
  return submit(stream, {CU_GRAPH_NODE_TYPE_MEMSET, run});
}

template <typename Word>
static CUresult fillRows(CUdeviceptr address, size_t pitch, Word value,
                         size_t count, size_t rows) {
  return fillRowsOn(address, pitch, value, count, rows, *Stream::find(nullptr));
}

template <typename Word>
static CUresult fillOn(CUdeviceptr address, Word value, size_t count,
                       Stream &stream) {
  return fillRowsOn(address, 0, value, count, 1, stream);
}

template <typename Word>
static CUresult fill(CUdeviceptr address, Word value, size_t count) {
  return fillRows(address, 0, value, count, 1);
}

FAMILY_DEFINE_ENTRIES(COPY)
