// Device, managed, pinned and stream-ordered memory, and what a pointer is.

#include "SimCuda/Gate.h"

#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

using namespace mlir::family::simcuda;
namespace simcuda = mlir::family::simcuda;
using llvm::Twine;

Block *Block::find(CUdeviceptr address) {
  auto next = process().blocks.upper_bound(address);
  if (next == process().blocks.begin())
    return nullptr;
  Block &block = std::prev(next)->second;
  return address - block.address < block.bytes ? &block : nullptr;
}

static char *onHost(CUdeviceptr address) {
  return reinterpret_cast<char *>(address);
}

static CUdeviceptr onDevice(const void *pointer) {
  return reinterpret_cast<CUdeviceptr>(pointer);
}

static Block &add(Block::Kind kind, CUdeviceptr address, uint64_t bytes) {
  Block block{kind, address, bytes, Context::current()->handle};
  return process().blocks.insert_or_assign(address, block).first->second;
}

static void giveBack(Block &block) {
  llvm::cantFail(simulator().free(block.address));
  if (!block.isOnHost())
    process().deviceBytes -= block.bytes;
  // The addresses are never used again, so that a stale pointer is caught.
  if (block.kind == Block::Managed || block.kind == Block::Pinned)
    mmap(onHost(block.address), block.bytes, PROT_NONE,
         MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED | MAP_NORESERVE, -1, 0);
  else
    process().blocks.erase(CUdeviceptr(block.address));
}

void simcuda::release(Block &block) {
  if (block.kind == Block::Variable)
    return;
  block.isLive = false;
  if (!block.isOfGraph)
    return giveBack(block);
  // A later use reads NaNs.
  llvm::cantFail(simulator().fill(block.address, {'\xff'}, block.bytes, 0));
}

GraphMemory::~GraphMemory() {
  Block &block = *Block::find(address);
  block.isOfGraph = false;
  if (!block.isLive)
    giveBack(block);
}

static CUresult allocateOnDevice(Block::Kind kind, CUdeviceptr &address,
                                 size_t bytes) {
  CU_REQUIRE(bytes > 0, INVALID_VALUE, "an allocation cannot be empty");
  uint64_t left = process().chip->memoryBytes - process().deviceBytes;
  CU_REQUIRE(bytes <= left, OUT_OF_MEMORY,
             "the device has " + Twine(left) + " bytes left");
  CU_TRY(failIf(simulator().allocate(bytes).moveInto(address),
                CUDA_ERROR_OUT_OF_MEMORY));
  process().deviceBytes += add(kind, address, bytes).bytes;
  return CUDA_SUCCESS;
}

static CUresult allocateOnHost(Block::Kind kind, CUdeviceptr &address,
                               size_t bytes) {
  CU_TRY(checkUnsafeCall("allocating memory"));
  CU_REQUIRE(bytes > 0, INVALID_VALUE, "an allocation cannot be empty");
  // A spare page keeps a stray access out of the next allocation.
  size_t mapped = llvm::SaturatingAdd<size_t>(bytes, getpagesize());
  void *pages = mmap(nullptr, mapped, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  CU_REQUIRE(pages != MAP_FAILED, OUT_OF_MEMORY, "the host is out of memory");
  address = onDevice(pages);
  if (llvm::Error error = simulator().adopt({onHost(address), bytes})) {
    munmap(pages, mapped);
    return failIf(std::move(error), CUDA_ERROR_OUT_OF_MEMORY);
  }
  mprotect(onHost(address) + llvm::alignTo(bytes, getpagesize()), 1, PROT_NONE);
  add(kind, address, bytes);
  return CUDA_SUCCESS;
}

static CUresult allocate(CUdeviceptr &address, size_t bytes) {
  CU_TRY(checkUnsafeCall("allocating memory"));
  return allocateOnDevice(Block::Device, address, bytes);
}

static CUresult allocateRows(CUdeviceptr &address, size_t &pitch, size_t width,
                             size_t height, unsigned elementBytes) {
  CU_REQUIRE(llvm::is_contained({4U, 8U, 16U}, elementBytes), INVALID_VALUE,
             "the elements must have 4, 8 or 16 bytes");
  pitch = llvm::alignTo(width, 512);
  return allocate(address, llvm::SaturatingMultiply(pitch, height));
}

static CUresult allocateManaged(CUdeviceptr &address, size_t bytes,
                                unsigned flags) {
  CU_REQUIRE(flags == CU_MEM_ATTACH_GLOBAL || flags == CU_MEM_ATTACH_HOST,
             INVALID_VALUE, "unknown flags for managed memory");
  return allocateOnHost(Block::Managed, address, bytes);
}

static CUresult allocatePinned(void *&pointer, size_t bytes) {
  CUdeviceptr address = 0;
  CU_TRY(allocateOnHost(Block::Pinned, address, bytes));
  pointer = onHost(address);
  return CUDA_SUCCESS;
}

static CUresult allocatePinnedWithFlags(void *&pointer, size_t bytes,
                                        unsigned) {
  return allocatePinned(pointer, bytes);
}

/// The live block of one of the kinds that starts at `address`, or null.
static Block *startingAt(CUdeviceptr address,
                         std::initializer_list<Block::Kind> kinds) {
  Block *block = Block::find(address);
  bool fits = block && block->address == address && block->isLive &&
              llvm::is_contained(kinds, block->kind);
  return fits ? block : nullptr;
}

static CUresult freeBlock(CUdeviceptr address,
                          std::initializer_list<Block::Kind> kinds) {
  Block *block = startingAt(address, kinds);
  CU_REQUIRE(block, INVALID_VALUE,
             "no allocation that this call can free starts at 0x" +
                 Twine::utohexstr(address));
  release(*block);
  return CUDA_SUCCESS;
}

static CUresult freeNow(CUdeviceptr address) {
  if (!address)
    return CUDA_SUCCESS;
  CU_TRY(checkUnsafeCall("freeing memory"));
  return freeBlock(address, {Block::Device, Block::Ordered, Block::Managed});
}

static CUresult freePinned(void *pointer) {
  if (!pointer)
    return CUDA_SUCCESS;
  CU_TRY(checkUnsafeCall("freeing memory"));
  return freeBlock(onDevice(pointer), {Block::Pinned});
}

static CUresult allocateInOrder(CUdeviceptr &address, size_t bytes,
                                Stream &stream) {
  CU_TRY(checkUsable(stream));
  address = 0;
  if (bytes == 0)
    return CUDA_SUCCESS;
  CU_TRY(allocateOnDevice(Block::Ordered, address, bytes));
  Block *block = Block::find(address);
  // The device's pool outlives every context.
  block->context = nullptr;
  if (!stream.capture())
    return CUDA_SUCCESS;
  block->isLive = false;
  block->isOfGraph = true;
  auto memory = std::make_shared<GraphMemory>();
  memory->address = address;
  stream.capture()->graph->memory.push_back(memory);
  return submit(stream, {CU_GRAPH_NODE_TYPE_MEM_ALLOC, [block] {
                           block->isLive = true;
                           return CUDA_SUCCESS;
                         }});
}

static CUresult freeInOrder(CUdeviceptr address, Stream &stream) {
  if (!address)
    return CUDA_SUCCESS;
  Block *block = Block::find(address);
  CU_REQUIRE(!stream.capture() ||
                 (block && block->isOfGraph && block->address == address),
             INVALID_VALUE, "a capture can free only what a graph allocates");
  return submit(stream, {CU_GRAPH_NODE_TYPE_MEM_FREE, [address] {
                           return freeBlock(address,
                                            {Block::Device, Block::Ordered});
                         }});
}

static CUresult registerHost(void *pointer, size_t bytes, unsigned) {
  CU_TRY(checkUnsafeCall("registering memory"));
  CUdeviceptr address = onDevice(pointer);
  CU_REQUIRE(bytes > 0 && isMappedOnHost(address, bytes), INVALID_VALUE,
             "the range is empty, or not memory of the host");
  auto next = process().blocks.upper_bound(address);
  CU_REQUIRE(!Block::find(address) && (next == process().blocks.end() ||
                                       next->first - address >= bytes),
             HOST_MEMORY_ALREADY_REGISTERED,
             "the driver already knows part of the range");
  CU_TRY(failIf(simulator().adopt({onHost(address), bytes}),
                CUDA_ERROR_INVALID_VALUE));
  add(Block::Registered, address, bytes);
  return CUDA_SUCCESS;
}

static CUresult unregisterHost(void *pointer) {
  CU_TRY(checkUnsafeCall("unregistering memory"));
  Block *block = startingAt(onDevice(pointer), {Block::Registered});
  CU_REQUIRE(block, HOST_MEMORY_NOT_REGISTERED,
             "no registered range starts there");
  release(*block);
  return CUDA_SUCCESS;
}

bool simcuda::isMappedOnHost(CUdeviceptr address, uint64_t bytes) {
  uint64_t skipped = address % getpagesize();
  return address + bytes >= address &&
         msync(onHost(address - skipped), bytes + skipped, MS_ASYNC) == 0;
}

static Block *findLive(CUdeviceptr address) {
  Block *block = Block::find(address);
  return block && (block->isLive || block->isOfGraph) ? block : nullptr;
}

static CUresult getDevicePointer(CUdeviceptr &address, void *pointer,
                                 unsigned flags) {
  Block *block = findLive(onDevice(pointer));
  CU_REQUIRE(block && block->isOnHost() && flags == 0, INVALID_VALUE,
             "the memory is neither pinned nor registered");
  address = onDevice(pointer);
  return CUDA_SUCCESS;
}

static CUresult getRange(CUdeviceptr *start, size_t *bytes,
                         CUdeviceptr address) {
  Block *block = findLive(address);
  CU_REQUIRE(block, NOT_FOUND, "the address is in no allocation");
  give(start, block->address);
  give(bytes, block->bytes);
  return CUDA_SUCCESS;
}

static CUresult getFreeMemory(size_t *left, size_t *total) {
  give(left, process().chip->memoryBytes - process().deviceBytes);
  give(total, process().chip->memoryBytes);
  return CUDA_SUCCESS;
}

/// Without a block, every attribute is zero.
static CUresult describe(const Block *block, CUdeviceptr address,
                         CUpointer_attribute attribute, void *result) {
  CU_REQUIRE(result, INVALID_VALUE, "a pointer argument is null");
  static const Block none{Block::Device, 0, 0, nullptr, 0};
  const Block &found = block ? *block : none;
  auto put = [&](auto value) {
    std::memcpy(result, &value, sizeof value);
    return CUDA_SUCCESS;
  };
  switch (attribute) {
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    return put(onDevice(found.context));
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return put(!block                        ? 0
               : found.kind >= Block::Pinned ? CU_MEMORYTYPE_HOST
                                             : CU_MEMORYTYPE_DEVICE);
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    return put(block ? address : 0);
  case CU_POINTER_ATTRIBUTE_HOST_POINTER:
    return put(found.isOnHost() ? address : 0);
  case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    return put(found.id);
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return put(unsigned{found.kind == Block::Managed});
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    return put(block ? 0 : int(CU_DEVICE_INVALID));
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return put(found.address);
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return put(found.bytes);
  default:
    return fail(CUDA_ERROR_NOT_SUPPORTED,
                "the simulator lacks this attribute of a pointer");
  }
}

static CUresult getAttribute(void *result, CUpointer_attribute attribute,
                             CUdeviceptr address) {
  Block *block = findLive(address);
  CU_REQUIRE(block, INVALID_VALUE, "the address is in no allocation");
  CU_REQUIRE(block->isOnHost() ||
                 attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER,
             INVALID_VALUE, "the host cannot reach this memory");
  return describe(block, address, attribute, result);
}

static CUresult getAttributes(unsigned count, CUpointer_attribute &attributes,
                              void *&results, CUdeviceptr address) {
  for (unsigned i = 0; i < count; ++i)
    CU_TRY(
        describe(findLive(address), address, (&attributes)[i], (&results)[i]));
  return CUDA_SUCCESS;
}

FAMILY_DEFINE_ENTRIES(MEMORY)
