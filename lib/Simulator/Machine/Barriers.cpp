// Named barriers, which count warps, the cluster barrier, and mbarriers.

#include "Simulator/Machine/Machine.h"

using namespace mlir::family;
using namespace mlir::family::sim;

/// Whether `other` lies on the way on from `site`, and not round a loop.
static bool comesAfter(Machine &machine, const Site &site, const Site &other) {
  if (other.block <= site.block)
    return other.block == site.block && other.order > site.order;
  auto [entry, isNew] =
      machine.reachable.try_emplace(site.block, machine.program.blocks.size());
  llvm::BitVector &reached = entry->second;
  for (std::vector<uint32_t> work(isNew, site.block); !work.empty();) {
    const Program::Block &block = machine.program.blocks[work.back()];
    work.pop_back();
    for (uint32_t next : block.successors) {
      if (!reached[next])
        work.push_back(next);
      reached.set(next);
    }
  }
  return reached[other.block];
}

/// An exited thread holds no barrier up, but one that went on to later code
/// has skipped the barrier rather than left early.
static void checkNoneSkipped(const Thread &waiter,
                             llvm::ArrayRef<Thread> threads) {
  for (const Thread &other : threads)
    if (other.status == Status::Exited && other.site &&
        waiter.site->isAligned &&
        comesAfter(*waiter.machine, *waiter.site, *other.site))
      fault(waiter, "divergent barrier: thread " + Twine(other.index) +
                        " skipped it and went on to the " + other.site->name +
                        " at " + other.site->location);
}

static void tryBarrier(Cube &cube, NamedBarrier &barrier) {
  uint32_t warps = barrier.expectedThreads ? barrier.expectedThreads / warpSize
                                           : cube.aliveWarps;
  if (!barrier.arrivedWarps || barrier.arrivedWarps < warps)
    return;
  if (cube.threads[0].machine->sanitizes && !barrier.expectedThreads &&
      cube.aliveThreads < cube.threads.size())
    checkNoneSkipped(*barrier.waiters.front(), cube.threads);
  Past past = barrier.released.take();
  for (Thread *thread : barrier.waiters) {
    if (past.seen)
      thread->order.acquire(past);
    thread->slots[2] = barrier.votes[1];
    thread->slots[3] = barrier.votes[0];
    thread->machine->wake(*thread);
  }
  barrier.waiters.clear();
  barrier.votes = {};
  barrier.arrivedWarps = 0;
}

/// Counts a warp at a barrier of `threads` threads; zero stands for all.
static void arrive(Warp &warp, uint32_t members, uint64_t threads, bool waits) {
  Thread &first = warp.first(members);
  if (first.site->isAligned)
    checkAligned(warp, members, false);
  uint64_t id = first.slots[0];
  bool sanitizes = first.machine->sanitizes;
  if (id >= namedBarrierCount)
    fault(first, "barrier " + Twine(id) + " is not among 0 to 15");
  if (sanitizes && members != warp.present)
    checkNoneSkipped(
        first, llvm::ArrayRef(warp.threads, llvm::popcount(warp.present)));

  NamedBarrier &barrier = first.cube->barriers[id];
  if (barrier.arrivedWarps && barrier.expectedThreads != threads)
    fault(first, "barrier " + Twine(id) +
                     " is in use with another thread count at " +
                     barrier.site->location);
  if (sanitizes && barrier.arrivedWarps && !threads &&
      barrier.site != first.site && barrier.site->isAligned &&
      first.site->isAligned)
    fault(first, "divergent barrier: other warps of the cube wait at " +
                     barrier.site->location);
  barrier.expectedThreads = threads;
  barrier.site = first.site;
  ++barrier.arrivedWarps;
  warp.forEach(members, [&](Thread &member) {
    if (member.slots[0] != id)
      fault(member, "divergent barrier: the lanes of a warp name barriers " +
                        Twine(id) + " and " + Twine(member.slots[0]));
    if (sanitizes)
      barrier.released.release(member.order);
    member.status = Status::WaitsAtBarrier;
    if (waits)
      barrier.waiters.push_back(&member);
    else
      member.machine->wake(member);
  });
  tryBarrier(*first.cube, barrier);
}

static uint64_t threadCount(const Thread &thread, unsigned slot = 1) {
  uint64_t count = thread.slots[slot];
  if (count == 0 || count % warpSize)
    fault(thread, "a barrier counts whole warps, but this one names " +
                      Twine(count) + " threads");
  return count;
}

void sim::syncCube(Thread &thread, uint64_t *) {
  gather(thread, allLanes,
         [](Warp &warp, uint32_t members) { arrive(warp, members, 0, true); });
}

void sim::syncCounted(Thread &thread, uint64_t *) {
  gather(thread, allLanes, [](Warp &warp, uint32_t members) {
    arrive(warp, members, threadCount(warp.first(members)), true);
  });
}

void sim::arriveAtBarrier(Thread &thread, uint64_t *) {
  gather(thread, allLanes, [](Warp &warp, uint32_t members) {
    arrive(warp, members, threadCount(warp.first(members)), false);
  });
}

void sim::voteAtBarrier(Thread &thread, uint64_t *) {
  gather(thread, allLanes, [](Warp &warp, uint32_t members) {
    Thread &first = warp.first(members);
    NamedBarrier &barrier =
        first.cube->barriers[first.slots[0] % namedBarrierCount];
    warp.forEach(members,
                 [&](Thread &member) { ++barrier.votes[member.slots[3]]; });
    arrive(warp, members, first.slots[1] ? threadCount(first, 2) : 0, true);
  });
}

/// Counts a thread that arrives at the cluster barrier, or exits instead.
static void countAtCluster(Cluster &cluster) {
  if (--cluster.missingThreads)
    return;
  ++cluster.phase;
  cluster.missingThreads = cluster.aliveThreads;
  cluster.completed = cluster.released.take();
  for (Thread *thread : cluster.waiters)
    thread->machine->wake(*thread);
  cluster.waiters.clear();
}

/// A relaxed arrival publishes only the mbarriers whose `init` has been fenced.
/// The thread's loads from its peers have ended, so those may exit.
static void releaseRelaxed(Thread &thread) {
  Cluster &cluster = *thread.cube->cluster;
  uint32_t own = thread.order.streams[ThreadOrder::Own].agent;
  if (!own)
    return;
  for (const auto &[offset, barrier] : thread.cube->mbarriers)
    if (barrier.isInitialisationFenced && barrier.initialisation.agent == own)
      cluster.released.release(barrier.initialisation);
  for (Cube &peer : cluster.cubes)
    if (const Site *site = peer.remoteAccesses.lookup(own).site;
        site && site->reads && !site->writes)
      peer.remoteAccesses.erase(own);
}

void sim::arriveAtCluster(Thread &thread, uint64_t *slots) {
  Cluster &cluster = *thread.cube->cluster;
  if (thread.clusterArrival)
    fault(thread, "the thread arrives at the cluster barrier a second time "
                  "with no wait between");
  thread.clusterArrival = cluster.phase + 1;
  if (thread.machine->sanitizes && slots[0] && !thread.hasFenced)
    releaseRelaxed(thread);
  else if (thread.machine->sanitizes)
    cluster.released.release(thread.order);
  countAtCluster(cluster);
}

void sim::waitForCluster(Thread &thread, uint64_t *) {
  Cluster &cluster = *thread.cube->cluster;
  if (!thread.clusterArrival)
    fault(thread, "deadlock: the thread waits at the cluster barrier without "
                  "having arrived");
  if (thread.clusterArrival > cluster.phase) {
    cluster.waiters.push_back(&thread);
    thread.machine->suspend(thread, Status::WaitsForCluster);
  }
  thread.clusterArrival = 0;
  thread.order.acquire(cluster.completed);
}

void sim::leaveBarriers(Thread &exited) {
  Cube &cube = *exited.cube;
  if (!exited.warp->alive)
    for (NamedBarrier &barrier : cube.barriers)
      tryBarrier(cube, barrier);
  if (exited.clusterArrival <= cube.cluster->phase)
    countAtCluster(*cube.cluster);
}

static constexpr uint32_t mbarrierBytes = 8;
/// The largest arrival count, and the largest count of pending bytes.
static constexpr int64_t maxMBarrierCount = (1 << 20) - 1;

static SharedAddress resolveMBarrier(Thread &thread, uint64_t address,
                                     Space space = Space::Shared) {
  return resolveShared(thread, address, mbarrierBytes, mbarrierBytes, space);
}

MBarrier &sim::findMBarrier(Thread &thread, SharedAddress address) {
  auto found = address.cube->mbarriers.find(address.offset);
  if (found == address.cube->mbarriers.end())
    fault(thread,
          Twine("this ") + thread.site->name +
              " finds no initialised mbarrier at shared offset " +
              Twine(address.offset - thread.machine->program.sharedStart));
  MBarrier &barrier = found->second;
  if (thread.machine->sanitizes &&
      !thread.order.hasSeen(barrier.initialisation))
    fault(thread, Twine("shared-memory race: this ") + thread.site->name +
                      " is not ordered after " +
                      describe(*thread.cube->cluster, barrier.initialisation));
  return barrier;
}

void sim::updateMBarrier(const Thread &thread, const Site &site,
                         MBarrier &barrier, uint32_t arrivals, int64_t bytes) {
  Machine &machine = *thread.machine;
  if (arrivals > barrier.pending)
    fault(thread, site,
          "too many arrivals: phase " + Twine(barrier.phase) +
              " of the mbarrier takes " + Twine(barrier.pending) +
              " more of its " + Twine(barrier.expected) + ", not " +
              Twine(arrivals));
  if (machine.sanitizes && arrivals && !barrier.isObserved)
    fault(thread, site,
          "missing wait: this arrives in phase " + Twine(barrier.phase) +
              " of an mbarrier, but no wait has seen the previous phase end");
  barrier.pending -= arrivals;
  barrier.pendingBytes += bytes;
  if (std::abs(barrier.pendingBytes) > maxMBarrierCount)
    fault(thread, site,
          "an mbarrier tracks at most " + Twine(maxMBarrierCount) +
              " bytes, not " + Twine(barrier.pendingBytes));
  machine.noteProgress();
  if (barrier.pending || barrier.pendingBytes)
    return;
  ++barrier.phase;
  barrier.pending = barrier.expected;
  barrier.isAwaited = barrier.isObserved = false;
  barrier.completed = barrier.released.snapshot();
  for (Thread *waiter : barrier.waiters)
    machine.wake(*waiter);
  barrier.waiters.clear();
  machine.wakePollers(*thread.cube->cluster);
}

void sim::initMBarrier(Thread &thread, uint64_t *slots) {
  SharedAddress address = resolveMBarrier(thread, slots[0]);
  if (slots[1] == 0 || slots[1] > maxMBarrierCount)
    fault(thread, "an mbarrier counts from 1 to " + Twine(maxMBarrierCount) +
                      " arrivals, not " + Twine(slots[1]));
  auto [entry, isNew] = address.cube->mbarriers.try_emplace(address.offset);
  if (!isNew)
    fault(thread, "the mbarrier is already initialised");
  MBarrier &barrier = entry->second;
  barrier.expected = barrier.pending = slots[1];
  if (thread.machine->sanitizes) {
    barrier.initialisation = stampOwn(thread, AccessKind::MBarrier);
    address.cube->shadow.write(thread, address.offset, mbarrierBytes,
                               barrier.initialisation);
    // Later stores get a later time, since a relaxed arrival omits them.
    ++thread.order.streams[ThreadOrder::Own].done;
  }
}

void sim::invalidateMBarrier(Thread &thread, uint64_t *slots) {
  SharedAddress address = resolveMBarrier(thread, slots[0]);
  MBarrier &barrier = findMBarrier(thread, address);
  if (barrier.isAwaited ||
      llvm::any_of(thread.cube->cluster->deferred, [&](const Deferred &work) {
        return work.barrier == &barrier;
      }))
    fault(thread, "the mbarrier is invalidated while in use");
  address.cube->mbarriers.erase(address.offset);
  if (thread.machine->sanitizes)
    address.cube->shadow.forget(address.offset, mbarrierBytes);
}

void sim::arriveAtMBarrier(Thread &thread, uint64_t *slots) {
  SharedAddress address = resolveMBarrier(thread, slots[0], Space::Cluster);
  MBarrier &barrier = findMBarrier(thread, address);
  if (thread.machine->sanitizes) {
    if (address.cube != thread.cube)
      noteRemote(thread, *address.cube, stampOwn(thread));
    barrier.released.release(thread.order);
  }
  slots[0] = barrier.phase;
  updateMBarrier(thread, *thread.site, barrier, slots[1],
                 static_cast<int64_t>(slots[2]));
}

void sim::expectBytes(Thread &thread, uint64_t *slots) {
  SharedAddress address = resolveMBarrier(thread, slots[0], Space::Cluster);
  updateMBarrier(thread, *thread.site, findMBarrier(thread, address), 0,
                 static_cast<int64_t>(slots[1]));
}

/// The mbarrier of a wait if the phase of that parity is still open, else null.
static MBarrier *findOpenPhase(Thread &thread, const uint64_t *slots) {
  MBarrier &barrier = findMBarrier(thread, resolveMBarrier(thread, slots[0]));
  if (barrier.phase % 2 == slots[1] % 2) {
    barrier.isAwaited = true;
    return &barrier;
  }
  barrier.isObserved = true;
  thread.order.acquire(barrier.completed);
  return nullptr;
}

/// Triton gives -1 for odd.
static void checkParity(const Thread &thread, uint64_t parity) {
  if (parity > 1 && thread.machine->program.isStrict)
    fault(thread, "a phase parity is 0 or 1, not " + Twine(parity));
}

void sim::waitForParity(Thread &thread, uint64_t *slots) {
  checkParity(thread, slots[1]);
  // As on the device, a thread that sleeps through two phases misses both.
  while (MBarrier *barrier = findOpenPhase(thread, slots)) {
    barrier->waiters.push_back(&thread);
    thread.machine->suspend(thread, Status::WaitsAtMBarrier);
  }
}

void sim::testState(Thread &thread, uint64_t *slots) {
  bool isOpen = findOpenPhase(thread, slots);
  if (isOpen)
    thread.machine->poll(thread, slots[0]);
  slots[0] = !isOpen;
}

void sim::testParity(Thread &thread, uint64_t *slots) {
  checkParity(thread, slots[1]);
  testState(thread, slots);
}
