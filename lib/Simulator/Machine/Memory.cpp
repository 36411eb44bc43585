// The checks on every load, store, atomic and fence.

#include "Simulator/Machine/Machine.h"

#include "llvm/ADT/StringExtras.h"

#include <cstring>

using namespace mlir::family;
using namespace mlir::family::sim;

/// Faults with a text such as "out-of-bounds store of 4 bytes at ...".
[[noreturn, gnu::noinline]] static void faultAccess(Thread &thread,
                                                    const char *what,
                                                    uint32_t bytes,
                                                    const Twine &place) {
  fault(thread, Twine(what) + " " + thread.site->name + " of " + Twine(bytes) +
                    " bytes at " + place);
}

[[noreturn, gnu::noinline]] static void faultGlobal(Thread &thread,
                                                    const char *what,
                                                    uint32_t bytes,
                                                    uint64_t address) {
  faultAccess(thread, what, bytes, thread.machine->memory.describe(address));
}

[[noreturn, gnu::noinline]] static void
faultAlignment(Thread &thread, uint64_t address, uint32_t alignment) {
  fault(thread, Twine("misaligned ") + thread.site->name + ": its address is " +
                    Twine(address % alignment) + " past a multiple of " +
                    Twine(alignment) + " bytes");
}

static constexpr const char *unwritten = "read of unwritten memory:";

void sim::checkAlignment(Thread &thread, uint64_t address, uint32_t alignment) {
  if (address & (alignment - 1))
    faultAlignment(thread, address, alignment);
}

void sim::countAccess(Thread &thread, bool isShared, bool writes,
                      uint64_t address, uint32_t bytes) {
  KernelStatistics *counts = thread.machine->statistics;
  if (!counts)
    return;
  if (thread.site->atomic && thread.site->reads && thread.site->writes) {
    ++counts->atomics;
    return;
  }
  Traffic &shared = writes ? counts->sharedStores : counts->sharedLoads;
  Traffic &global = writes ? counts->globalStores : counts->globalLoads;
  // An access is split into the pieces that its alignment allows.
  uint32_t width = std::min(bytes & -bytes, 16U);
  if (!thread.site->operation)
    width = std::min(width, thread.site->alignment);
  for (uint32_t done = 0; done < bytes; done += width)
    thread.warp->traffic.record(isShared ? shared : global, isShared,
                                *thread.site, thread.registers.lane,
                                address + done, width);
}

SharedAddress sim::resolveShared(Thread &thread, uint64_t address,
                                 uint32_t bytes, uint32_t alignment,
                                 Space space) {
  uint32_t rank = static_cast<uint32_t>(address) >> rankShift;
  uint32_t offset = address & ((1U << rankShift) - 1);
  uint32_t start = thread.machine->program.sharedStart;
  Cube *cube = thread.cube;
  bool isPeer = rank != cube->rank() && space != Space::Shared &&
                rank < cube->cluster->cubes.size();
  if (space != Space::Shared && !isPeer && rank != cube->rank())
    faultAccess(thread, "out-of-bounds", bytes,
                "rank " + Twine(rank) + " of a cluster of " +
                    Twine(cube->cluster->cubes.size()));
  if (isPeer)
    cube = &cube->cluster->cubes[rank];
  if (rank != cube->rank() || offset < start ||
      uint64_t{offset} + bytes > cube->shared.size())
    faultAccess(thread, "out-of-bounds", bytes,
                "offset " +
                    Twine(static_cast<int32_t>(
                        address - cube->registers.sharedBase - start)) +
                    " of the cube's " + Twine(cube->shared.size() - start) +
                    " bytes of shared memory");
  checkAlignment(thread, offset, alignment);
  if (cube->aliveThreads == 0)
    fault(thread, Twine("the ") + thread.site->name +
                      " reaches the shared memory of a cube that has exited");
  return {cube, offset};
}

/// Faults if a launch that may still be running conflicts with the access.
static void checkEarlyAccess(Thread &thread, const Allocation &allocation,
                             uint64_t address, bool writes) {
  const Launch &launch = thread.machine->launch;
  auto check = [&](const LaunchHistory &history, const char *verb) {
    uint64_t other = history.lastBefore(launch.number);
    if (other >= launch.oldestRunning)
      fault(thread, Twine("missing wait: this ") + thread.site->name + " at " +
                        thread.machine->memory.describe(address) +
                        " needs a 'griddepcontrol.wait' before it, since the "
                        "launch " +
                        Twine(launch.number - other) + " before this one " +
                        verb + " that allocation");
  };
  check(allocation.writes, "writes");
  if (writes)
    check(allocation.reads, "reads");
}

void sim::waitForEarlierLaunches(Thread &thread, uint64_t *) {
  thread.followsEarlierLaunches = thread.machine->hasWaited = true;
}

void sim::releaseLaterLaunch(Thread &thread, uint64_t *) {
  thread.machine->overlap.passesOn |= !thread.followsEarlierLaunches;
}

char *sim::resolveGlobal(Thread &thread, uint64_t address, uint32_t bytes,
                         bool reads, bool writes) {
  Allocation *allocation = thread.machine->memory.find(address, bytes);
  if (!allocation)
    faultGlobal(thread, "out-of-bounds", bytes, address);
  uint64_t offset = allocation->offsetOf(address);
  if (reads && !allocation->isWritten(offset, bytes))
    faultGlobal(thread, unwritten, bytes, address);
  if (!thread.followsEarlierLaunches)
    checkEarlyAccess(thread, *allocation, address, !reads || writes);
  if (reads)
    allocation->reads.note(thread.machine->launch.number);
  if (writes) {
    allocation->writes.note(thread.machine->launch.number);
    allocation->markWritten(offset, bytes);
  }
  if (thread.site->atomic)
    return allocation->data() + offset;
  thread.machine->noteProgress();
  if (HandOffChecker *handOffs = thread.machine->handOffs.get()) {
    if (reads)
      handOffs->read(thread, address, bytes);
    if (writes)
      handOffs->write(thread, address, bytes);
  }
  return allocation->data() + offset;
}

namespace {
/// An address within a local array or a parameter.
struct ObjectAddress {
  explicit ObjectAddress(uint64_t address)
      : index(address >> window::objectShift & (window::maxObjects - 1)),
        offset(static_cast<int64_t>(address % (1U << window::objectShift) -
                                    window::objectStart)) {}

  void check(Thread &thread, uint32_t bytes, int64_t size,
             const char *object) const {
    if (offset < 0 || offset + bytes > size)
      faultAccess(thread, "out-of-bounds", bytes,
                  "offset " + Twine(offset) + " of a " + object + " of " +
                      Twine(size) + " bytes");
  }

  uint64_t index;
  int64_t offset;
};
} // namespace

static const char *resolveParameter(Thread &thread, uint64_t address,
                                    uint32_t bytes) {
  ObjectAddress place(address);
  auto parameters = thread.machine->launch.parameters;
  llvm::ArrayRef<char> parameter;
  if (place.index < parameters.size())
    parameter = parameters[place.index];
  place.check(thread, bytes, std::ssize(parameter), "parameter");
  return parameter.data() + place.offset;
}

const char *sim::resolveTensorMap(Thread &thread, uint64_t address) {
  checkAlignment(thread, address, alignof(TensorMap));
  if (address >> window::shift == window::local)
    fault(thread, "the tensor map is a local copy; a parameter that holds one "
                  "must be a grid constant");
  if (address >> window::shift == window::parameter)
    return resolveParameter(thread, address, sizeof(TensorMap));
  return resolveGlobal(thread, address, sizeof(TensorMap), true, false);
}

static char *accessLocal(Thread &thread, const Site &site, uint64_t address) {
  const Program &program = thread.machine->program;
  ObjectAddress place(address);
  Program::LocalArray array = {};
  if (place.index < program.localArrays.size())
    array = program.localArrays[place.index];
  place.check(thread, site.bytes, array.bytes, "local array");
  char *data = thread.fiber->locals.data() + array.offset + place.offset;
  char *isWritten = data + program.localBytes;
  if (site.reads && thread.machine->sanitizes && !array.isArgument &&
      std::memchr(isWritten, 0, site.bytes))
    faultAccess(thread, unwritten, site.bytes,
                "offset " + Twine(place.offset) + " of a local array");
  if (site.writes)
    std::memset(isWritten, 1, site.bytes);
  return data;
}

static char *accessShared(Thread &thread, const Site &site, uint64_t address,
                          const char *value = nullptr) {
  SharedAddress place =
      resolveShared(thread, address, site.bytes, 1, site.space);
  countAccess(thread, true, site.writes, place.offset, site.bytes);
  if (thread.machine->sanitizes) {
    Stamp stamp =
        stampOwn(thread, site.atomic ? AccessKind::Atomic : AccessKind::Plain);
    if (site.writes && !site.atomic)
      place.cube->shadow.write(
          thread, place.offset, site.bytes, stamp,
          value && std::memcmp(value, place.data(), site.bytes) == 0);
    else
      place.cube->shadow.read(thread, place.offset, site.bytes, stamp);
    noteRemote(thread, *place.cube, stamp);
  }
  return place.data();
}

uint64_t sim::peek(Thread &thread, uint64_t address, uint32_t bytes) {
  const char *data = nullptr;
  uint64_t number = address >> window::shift, value = 0;
  if (number == window::shared)
    data = resolveShared(thread, address, bytes, 1).data();
  else if (number == window::local)
    data = accessLocal(thread, {.bytes = bytes}, address);
  else if (number == window::parameter)
    data = resolveParameter(thread, address, bytes);
  else
    data = resolveGlobal(thread, address, bytes, true, false);
  std::memcpy(&value, data, bytes);
  return value;
}

[[gnu::noinline]] void *sim::access(Thread &thread, const Site &site,
                                    uint64_t address) {
  Machine &machine = *thread.machine;
  thread.site = &site;
  checkAlignment(thread, address, site.alignment);
  uint64_t number = address >> window::shift;
  bool isGeneric = site.space == Space::Generic, isGlobal = false;
  char *data = nullptr;
  if (site.space == Space::Shared || site.space == Space::Cluster ||
      (isGeneric && number == window::shared)) {
    address = static_cast<uint32_t>(address);
    data = accessShared(thread, site, address);
  } else if (site.space == Space::Local ||
             (site.space != Space::Global && number == window::local)) {
    data = accessLocal(thread, site, address);
  } else if (site.space == Space::Parameter ||
             (isGeneric && number == window::parameter)) {
    if (site.writes)
      fault(thread, "a store to a kernel parameter is not simulated");
    data = const_cast<char *>(resolveParameter(thread, address, site.bytes));
  } else {
    isGlobal = true;
    data = resolveGlobal(thread, address, site.bytes, site.reads, site.writes);
    countAccess(thread, false, site.writes, address, site.bytes);
  }
  if (site.atomic) {
    machine.atomic = {data, address, isGlobal};
    std::memcpy(machine.atomic.before.data(), data, site.bytes);
  }
  return data;
}

void *sim::accessToRepeat(Thread &thread, const Site &site, uint64_t address,
                          const char *value) {
  thread.site = &site;
  checkAlignment(thread, address, site.alignment);
  return accessShared(thread, site, static_cast<uint32_t>(address), value);
}

void *sim::accessGlobal(Thread &thread, const Site &site, uint64_t address) {
  Machine &machine = *thread.machine;
  Allocation *allocation = machine.memory.find(address, site.bytes);
  if (!allocation || address & (site.alignment - 1) || machine.statistics ||
      machine.handOffs || !thread.followsEarlierLaunches)
    return access(thread, site, address);
  uint64_t offset = allocation->offsetOf(address);
  if (allocation->tracksWrites()) {
    uint64_t mask = Allocation::maskOf(offset, site.bytes);
    if (site.writes)
      allocation->wordOf(offset) |= mask;
    else if (mask & ~allocation->wordOf(offset))
      return access(thread, site, address);
  }
  (site.writes ? allocation->writes : allocation->reads)
      .note(machine.launch.number);
  thread.site = &site;
  machine.noteProgress();
  return allocation->data() + offset;
}

/// Orders shared memory through atomics, as if they all had one address.
static void orderByAtomic(Thread &thread, const Site &site) {
  SyncPoint &atomics = thread.cube->cluster->atomics;
  if (site.acquires)
    thread.order.acquire(atomics.snapshot());
  thread.hasReadAtomic |= site.reads;
  if (site.writes && (site.releases || thread.hasFenced))
    atomics.release(thread.order);
}

void sim::finishAtomic(Thread &thread) {
  Machine &machine = *thread.machine;
  const Site &site = *thread.site;
  auto [data, address, isGlobal, before] = machine.atomic;
  if (machine.sanitizes)
    orderByAtomic(thread, site);
  if (machine.handOffs && isGlobal)
    machine.handOffs->atomic(thread);
  if (site.reads && std::memcmp(data, before.data(), site.bytes) == 0)
    return machine.poll(thread, address);
  machine.noteProgress();
  machine.yield(thread, isGlobal);
}

void sim::fenceMemory(Thread &thread, uint64_t *slots) {
  if (!thread.machine->sanitizes)
    return;
  thread.hasFenced = true;
  if (std::exchange(thread.hasReadAtomic, false))
    thread.order.acquire(thread.cube->cluster->atomics.snapshot());
  if (thread.machine->handOffs && slots[0])
    thread.machine->handOffs->fence(thread);
}

void sim::fenceBarrierInit(Thread &thread, uint64_t *) {
  for (auto &[offset, barrier] : thread.cube->mbarriers)
    if (!barrier.isInitialisationFenced)
      barrier.isInitialisationFenced =
          thread.order.hasSeen(barrier.initialisation);
}

void sim::fenceProxy(Thread &thread, uint64_t *slots) {
  if (!thread.machine->sanitizes)
    return;
  fenceBarrierInit(thread, slots);
  thread.order.fenceProxy();
}
