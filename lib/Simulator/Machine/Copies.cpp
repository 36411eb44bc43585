// Asynchronous copies: `cp.async`, tensor maps, and TMA loads and stores. Each
// lands as late as the rules allow.

#include "Simulator/Machine/Machine.h"

#include <cstring>

using namespace mlir::family;
using namespace mlir::family::sim;

void sim::copyAsync(Thread &thread, uint64_t *slots) {
  uint32_t bytes = slots[2], sourceBytes = slots[3];
  SharedAddress to = resolveShared(thread, slots[0], bytes, bytes);
  if (sourceBytes > bytes)
    fault(thread, "a cp.async of " + Twine(bytes) + " bytes cannot read " +
                      Twine(sourceBytes));
  PendingCopy copy = {++thread.copies.issued, to.data(), bytes, {}};
  checkAlignment(thread, slots[1], bytes);
  if (sourceBytes) {
    std::memcpy(copy.data.data(),
                resolveGlobal(thread, slots[1], sourceBytes, true, false),
                sourceBytes);
    countAccess(thread, false, false, slots[1], bytes);
  }
  countAccess(thread, true, true, to.offset, bytes);
  if (thread.machine->sanitizes)
    to.cube->shadow.write(thread, to.offset, bytes,
                          stampOn(thread, ThreadOrder::Copies, copy.number));
  thread.pendingCopies.push_back(copy);
}

static void landCopies(Thread &thread, uint32_t last) {
  llvm::erase_if(thread.pendingCopies, [&](const PendingCopy &copy) {
    if (copy.number <= last)
      std::memcpy(copy.to, copy.data.data(), copy.bytes);
    return copy.number <= last;
  });
}

void sim::commitCopies(Thread &thread, uint64_t *) { thread.copies.commit(); }

void sim::waitForCopies(Thread &thread, uint64_t *slots) {
  thread.copies.wait(slots[0]);
  landCopies(thread, thread.copies.completed);
  thread.order.streams[ThreadOrder::Copies].done = thread.copies.completed;
}

void sim::waitForAllCopies(Thread &thread, uint64_t *slots) {
  thread.copies.commit();
  slots[0] = 0;
  waitForCopies(thread, slots);
}

void sim::arriveAfterCopies(Thread &thread, uint64_t *slots) {
  MBarrier &barrier =
      findMBarrier(thread, resolveShared(thread, slots[0], 8, 8));
  barrier.pending += slots[1];
  Stamp last = {.time = thread.copies.issued, .site = thread.site};
  last.agent = thread.order.streams[ThreadOrder::Copies].agent;
  thread.cube->cluster->deferred.push_back(
      {thread.cube, &barrier, &thread, thread.site, false,
       [&thread, &barrier, last] {
         landCopies(thread, last.time);
         barrier.released.release(last);
         updateMBarrier(thread, *last.site, barrier, 1, 0);
       }});
}

namespace {
/// The simulator's own encoding of a tensor map.
struct EncodedMap {
  /// The last byte is the version.
  static constexpr uint64_t expectedMagic = 0x46616D546D617001;
  static constexpr unsigned maxRank = 5;

  uint64_t magic, base;
  std::array<uint64_t, maxRank> extents, strides;
  std::array<uint16_t, maxRank> box;
  uint8_t rank, swizzleBytes;
};
static_assert(sizeof(EncodedMap) <= sizeof(TensorMap));

/// The box that one TMA instruction moves.
class Box {
public:
  Box(Thread &thread, uint64_t mapAddress, llvm::ArrayRef<uint64_t> origin);

  /// Calls `visit(offset in the box, address, bytes)` for the part of each row
  /// that lies within the tensor.
  template <typename Visit>
  void forEachRow(Visit visit) const;
  void count(Traffic &global, Traffic &shared) const;

  EncodedMap map;
  std::array<int64_t, EncodedMap::maxRank> origin = {};
  uint32_t rowBytes, bytes;
};
} // namespace

/// TMA moves 16-byte chunks, to and from shared addresses aligned to 128.
static constexpr uint32_t chunkBytes = 16, boxAlignment = 128;

llvm::Expected<TensorMap> sim::encodeTensorMap(const TensorMapSpec &spec) {
  auto refuse = [](const Twine &reason) {
    return llvm::createStringError("invalid tensor map: " + reason);
  };
  size_t rank = spec.extents.size();
  if (rank < 1 || rank > EncodedMap::maxRank)
    return refuse("its rank is " + Twine(rank) + ", not 1 to 5");
  if (spec.box.size() != rank || spec.strides.size() != rank - 1)
    return refuse("rank " + Twine(rank) + " takes as many box extents and " +
                  Twine(rank - 1) + " strides");
  if (!llvm::is_contained({1U, 2U, 4U, 8U}, spec.elementBytes))
    return refuse("elements have 1, 2, 4 or 8 bytes, not " +
                  Twine(spec.elementBytes));
  if (!llvm::is_contained({0U, 32U, 64U, 128U}, spec.swizzleBytes))
    return refuse("the swizzle is " + Twine(spec.swizzleBytes) +
                  ", not 0, 32, 64 or 128");
  if (spec.base % chunkBytes)
    return refuse("its base is not a multiple of 16 bytes");

  EncodedMap map = {EncodedMap::expectedMagic, spec.base};
  map.rank = rank;
  map.swizzleBytes = spec.swizzleBytes;
  for (size_t i = 0; i < rank; ++i) {
    uint64_t stride = i ? spec.strides[i - 1] : spec.elementBytes;
    if (spec.extents[i] < 1 || spec.extents[i] > uint64_t{1} << 32)
      return refuse("extent " + Twine(spec.extents[i]) + " is not 1 to 2^32");
    if (i && (stride % chunkBytes || stride >= uint64_t{1} << 40))
      return refuse("stride " + Twine(stride) +
                    " is not a multiple of 16 bytes below 2^40");
    if (spec.box[i] < 1 || spec.box[i] > 256)
      return refuse("box extent " + Twine(spec.box[i]) + " is not 1 to 256");
    map.extents[i] = spec.extents[i];
    map.strides[i] = stride;
    map.box[i] = spec.box[i];
  }
  uint32_t rowBytes = spec.box[0] * spec.elementBytes;
  if (rowBytes % chunkBytes)
    return refuse("the box's rows of " + Twine(rowBytes) +
                  " bytes are not a multiple of 16");
  if (spec.swizzleBytes && rowBytes > spec.swizzleBytes)
    return refuse("the box's rows of " + Twine(rowBytes) +
                  " bytes exceed the swizzle of " + Twine(spec.swizzleBytes));
  TensorMap result = {};
  std::memcpy(result.bytes.data(), &map, sizeof map);
  return result;
}

static EncodedMap decodeMap(Thread &thread, uint64_t address) {
  EncodedMap map;
  std::memcpy(&map, resolveTensorMap(thread, address), sizeof map);
  if (map.magic != EncodedMap::expectedMagic)
    fault(thread, "the operand is not an encoded tensor map");
  return map;
}

Box::Box(Thread &thread, uint64_t mapAddress,
         llvm::ArrayRef<uint64_t> coordinates)
    : map(decodeMap(thread, mapAddress)) {
  if (map.rank != coordinates.size())
    fault(thread, Twine(coordinates.size()) +
                      " coordinates for a tensor map of rank " +
                      Twine(unsigned{map.rank}));
  rowBytes = map.box[0] * map.strides[0];
  uint64_t total = map.strides[0];
  for (unsigned i = 0; i < map.rank; ++i) {
    origin[i] = static_cast<int32_t>(coordinates[i]);
    total *= map.box[i];
  }
  bytes = std::min<uint64_t>(total, UINT32_MAX);
  if (origin[0] * map.strides[0] % chunkBytes)
    fault(thread, Twine("misaligned ") + thread.site->name +
                      ": the box starts at element " + Twine(origin[0]) +
                      " of its rows, not at a multiple of 16 bytes");
  if (map.swizzleBytes && rowBytes != map.swizzleBytes)
    fault(thread, "a box whose rows of " + Twine(rowBytes) +
                      " bytes are narrower than its swizzle is not simulated");
}

template <typename Visit>
void Box::forEachRow(Visit visit) const {
  auto extent = [&](unsigned i) {
    return static_cast<int64_t>(map.extents[i]);
  };
  int64_t begin = std::max<int64_t>(origin[0], 0);
  int64_t end = std::min(origin[0] + map.box[0], extent(0));
  for (uint32_t row = 0; begin < end && row < bytes / rowBytes; ++row) {
    uint64_t address = map.base + begin * map.strides[0];
    bool isInside = true;
    for (uint32_t i = 1, rest = row; i < map.rank; rest /= map.box[i++]) {
      int64_t index = origin[i] + rest % map.box[i];
      isInside &= index >= 0 && index < extent(i);
      address += index * map.strides[i];
    }
    if (isInside)
      visit(uint64_t{row} * rowBytes + (begin - origin[0]) * map.strides[0],
            address, (end - begin) * map.strides[0]);
  }
}

void Box::count(Traffic &global, Traffic &shared) const {
  ++global.requests;
  forEachRow([&](uint32_t, uint64_t address, uint32_t size) {
    global.bytes += size;
    global.tmaBytes += size;
    global.sectors += countSectors(address, size);
  });
  ++shared.requests;
  shared.bytes += bytes;
  shared.tmaBytes += bytes;
}

/// Checks and records the box's chunks in the shadow of shared memory.
static void shadowBox(Thread &thread, const Box &box, SharedAddress place,
                      Stamp stamp, bool writes) {
  for (uint32_t done = 0; done < box.bytes; done += chunkBytes) {
    uint32_t offset = swizzle(place.offset + done, box.map.swizzleBytes);
    if (writes)
      place.cube->shadow.write(thread, offset, chunkBytes, stamp);
    else
      place.cube->shadow.read(thread, offset, chunkBytes, stamp);
  }
}

/// Starts a load into one cube. The data lands when the cluster stalls.
static void deliver(Thread &thread, const Box &box, uint64_t toAddress,
                    uint64_t barrierAddress) {
  SharedAddress to =
      resolveShared(thread, toAddress, box.bytes, boxAlignment, Space::Cluster);
  SharedAddress signal =
      resolveShared(thread, barrierAddress, 8, 8, Space::Cluster);
  if (signal.cube != to.cube)
    fault(thread,
          "a TMA load must signal an mbarrier in the cube it writes to");
  MBarrier &barrier = findMBarrier(thread, signal);

  std::vector<char> data(box.bytes);
  box.forEachRow([&](uint32_t offset, uint64_t address, uint32_t size) {
    std::memcpy(&data[offset],
                resolveGlobal(thread, address, size, true, false), size);
  });
  Stamp stamp = {.kind = AccessKind::AsyncProxy, .site = thread.site};
  if (thread.machine->sanitizes) {
    if (!barrier.isInitialisationFenced)
      fault(thread,
            "missing proxy fence: this TMA load needs a 'fence.mbarrier_init' "
            "or 'fence.proxy.async' after " +
                describe(*thread.cube->cluster, barrier.initialisation));
    if (!barrier.agent)
      barrier.agent = createAgent(thread);
    stamp.agent = barrier.agent;
    stamp.time = ++barrier.loads;
    thread.cube->cluster->agents[barrier.agent] = &thread;
    shadowBox(thread, box, to, stamp, true);
    noteRemote(thread, *to.cube, stamp);
  }
  thread.cube->cluster->deferred.push_back(
      {to.cube, &barrier, &thread, thread.site, true,
       [&thread, &barrier, to, stamp, data = std::move(data),
        swizzleBytes = box.map.swizzleBytes] {
         for (uint32_t done = 0; done < data.size(); done += chunkBytes)
           std::memcpy(
               &to.cube->shared[swizzle(to.offset + done, swizzleBytes)],
               &data[done], chunkBytes);
         barrier.released.release(stamp);
         updateMBarrier(thread, *stamp.site, barrier, 0, -std::ssize(data));
       }});
}

void sim::loadTensor(Thread &thread, uint64_t *slots) {
  uint64_t to = slots[2], barrier = slots[3];
  llvm::ArrayRef<uint64_t> coordinates(slots + 5, slots[0]);
  Box box(thread, slots[4], coordinates);
  bool multicasts = slots[1] && coordinates.end()[2];
  uint64_t mask = multicasts ? coordinates.end()[0] : 0;
  size_t size = thread.cube->cluster->cubes.size();
  if (!multicasts) {
    deliver(thread, box, to, barrier);
  } else if (mask == 0 || mask >> size) {
    fault(thread, "the multicast mask " + Twine(mask) +
                      " does not fit a cluster of " + Twine(size));
  } else {
    uint64_t offsetMask = (1U << rankShift) - 1;
    for (uint64_t rank = 0; rank < size; ++rank)
      if (mask >> rank & 1)
        deliver(thread, box, (to & offsetMask) | rank << rankShift,
                (barrier & offsetMask) | rank << rankShift);
  }
  if (KernelStatistics *counts = thread.machine->statistics)
    box.count(counts->globalLoads, counts->sharedStores);
}

void sim::storeTensor(Thread &thread, uint64_t *slots) {
  Box box(thread, slots[2], {slots + 3, slots[0]});
  SharedAddress from = resolveShared(thread, slots[1], box.bytes, boxAlignment);
  if (llvm::any_of(box.origin, [](int64_t index) { return index < 0; }))
    fault(thread, "a TMA store cannot start at a negative coordinate");
  PendingStore store = {++thread.storeReads.issued, thread.site};
  ++thread.storeWrites.issued;
  box.forEachRow([&](uint32_t offset, uint64_t address, uint32_t size) {
    // The hardware clips a row only between chunks, whatever its extent.
    size = llvm::alignTo(size, chunkBytes);
    resolveGlobal(thread, address, size, false, false);
    for (uint32_t done = 0; done < size; done += chunkBytes)
      store.pieces.push_back(
          {&from.cube->shared[swizzle(from.offset + offset + done,
                                      box.map.swizzleBytes)],
           address + done});
  });
  if (thread.machine->sanitizes)
    shadowBox(thread, box, from,
              stampOn(thread, ThreadOrder::Stores, store.number,
                      AccessKind::AsyncProxy),
              false);
  if (KernelStatistics *counts = thread.machine->statistics)
    box.count(counts->globalStores, counts->sharedLoads);
  thread.pendingStores.push_back(std::move(store));
}

void sim::prefetchTensorMap(Thread &thread, uint64_t *slots) {
  decodeMap(thread, slots[0]);
}

void sim::commitStores(Thread &thread, uint64_t *) {
  thread.storeReads.commit();
  thread.storeWrites.commit();
}

static void landStores(Thread &thread, uint32_t last) {
  llvm::erase_if(thread.pendingStores, [&](const PendingStore &store) {
    if (store.number > last)
      return false;
    for (const PendingStore::Piece &piece : store.pieces)
      std::memcpy(resolveGlobal(thread, piece.to, chunkBytes, false, true),
                  piece.data.data(), chunkBytes);
    return true;
  });
}

void sim::waitForStores(Thread &thread, uint64_t *slots) {
  thread.storeReads.wait(slots[0]);
  thread.order.streams[ThreadOrder::Stores].done = thread.storeReads.completed;
  for (PendingStore &store : thread.pendingStores)
    if (store.number <= thread.storeReads.completed &&
        !std::exchange(store.isRead, true))
      for (PendingStore::Piece &piece : store.pieces)
        std::memcpy(piece.data.data(), piece.from, chunkBytes);
  if (slots[1])
    return;
  thread.storeWrites.wait(slots[0]);
  landStores(thread, thread.storeWrites.completed);
}

void sim::finishStores(Thread &exited) {
  for (const PendingStore &store : exited.pendingStores)
    if (!store.isRead)
      fault(exited, *store.site,
            "missing wait: the thread exits while this TMA store may still "
            "read shared memory");
  landStores(exited, exited.storeWrites.issued);
}
