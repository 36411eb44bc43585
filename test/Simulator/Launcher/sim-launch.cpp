// Launches the hand-written kernels of a test file on the simulator. The file
// is PTX, or else MLIR in the nvvm dialect, which is compiled to PTX first.
//
// Each `// LAUNCH: KERNEL WORD...` line is one launch on a fresh simulator. It
// prints "KERNEL: ok" and the buffers asked for, or "KERNEL: error: ...". Words
// after the file on the command line come before each line's own.
//
//   grid=X[,Y] block=X[,Y] cluster=N shared=BYTES    the launch's shape
//   chip=C seed=N multiprocessors=N loops=N plain stats strict
//                                            the simulator
//   opt=N                LLVM's level; at 0, which is the default, every op
//   stays i32=N                                    a scalar parameter
//   empty=BYTES zeros=BYTES iota=COUNT file=PATH    a buffer parameter
//   map=ELEMENT_BYTES:EXTENTS:BOX:SWIZZLE    pass that buffer as a tensor map
//   again=N              then launch it early, with N as its first parameter
//   print save=PATH                          show it as i32, or write it out

#include "Kernels.h"
#include "family/Simulator/Simulator.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/MemoryBuffer.h"

#include <numeric>

using namespace llvm;
using namespace mlir::family;

static ExitOnError orExit("sim-launch: ");

static std::unique_ptr<MemoryBuffer> readFile(StringRef path) {
  return orExit(errorOrToExpected(MemoryBuffer::getFile(path)));
}

static uint64_t number(StringRef text) {
  uint64_t value = 0;
  if (!to_integer(text, value))
    orExit(createStringError("'" + text + "' is not a number"));
  return value;
}

template <typename T>
static ArrayRef<char> bytesOf(const T &value) {
  return {reinterpret_cast<const char *>(&value), sizeof value};
}

namespace {
class Launch {
public:
  Error run(Kernels &file, StringRef entry, ArrayRef<StringRef> words);

private:
  struct Buffer {
    DevicePointer address = 0;
    uint64_t bytes = 0;
  };
  bool configure(StringRef key, StringRef value);
  Error addParameter(StringRef key, StringRef value);
  Error addBuffer(uint64_t bytes, ArrayRef<char> contents);
  Error addMap(StringRef description);
  Error report();

  StringRef chip = Chip::defaultName;
  int level = 0;
  SimulatorOptions options;
  LaunchShape shape;
  std::unique_ptr<Simulator> simulator;
  std::vector<std::vector<char>> parameters;
  std::vector<uint32_t> repeats;
  Buffer last;
  /// With the path to save to, or none to print.
  std::vector<std::pair<Buffer, StringRef>> outputs;
};
} // namespace

bool Launch::configure(StringRef key, StringRef value) {
  if (key == "grid" || key == "block")
    for (auto [extent, part] : zip(key == "grid" ? shape.grid : shape.block,
                                   to_vector(split(value, ','))))
      extent = number(part);
  else if (key == "cluster")
    shape.cluster = number(value);
  else if (key == "shared")
    shape.dynamicSharedBytes = number(value);
  else if (key == "chip")
    chip = value;
  else if (key == "seed")
    options.seed = number(value);
  else if (key == "multiprocessors")
    options.multiprocessors = static_cast<int>(number(value));
  else if (key == "loops")
    options.loopLimit = number(value);
  else if (key == "again")
    repeats.push_back(number(value));
  else if (key == "opt")
    level = static_cast<int>(number(value));
  else if (key == "strict")
    options.strict = true;
  else if (key == "plain")
    options.sanitize = false;
  else if (key == "stats")
    options.statistics = true;
  else
    return false;
  return true;
}

Error Launch::addBuffer(uint64_t bytes, ArrayRef<char> contents) {
  last.bytes = bytes;
  if (Error error = simulator->allocate(bytes).moveInto(last.address))
    return error;
  parameters.push_back(bytesOf(last.address));
  return simulator->upload(last.address, contents);
}

Error Launch::addMap(StringRef description) {
  auto fields = to_vector(split(description, ':'));
  TensorMapSpec spec = {last.address};
  spec.elementBytes = number(fields[0]);
  for (StringRef extent : split(fields[1], ','))
    spec.extents.push_back(number(extent));
  uint64_t stride = spec.elementBytes;
  for (uint64_t extent : drop_end(spec.extents))
    spec.strides.push_back(stride *= extent);
  for (StringRef extent : split(fields[2], ','))
    spec.box.push_back(number(extent));
  spec.swizzleBytes = number(fields[3]);
  Expected<TensorMap> map = simulator->encode(spec);
  if (!map)
    return map.takeError();
  parameters.back() = bytesOf(*map);
  return Error::success();
}

Error Launch::addParameter(StringRef key, StringRef value) {
  if (key == "empty")
    return addBuffer(number(value), {});
  if (key == "zeros")
    return addBuffer(number(value), std::vector<char>(number(value)));
  if (key == "map")
    return addMap(value);
  if (key == "file") {
    auto file = readFile(value);
    return addBuffer(file->getBufferSize(),
                     {file->getBufferStart(), file->getBufferEnd()});
  }
  if (key == "iota") {
    std::vector<int32_t> values(number(value));
    std::iota(values.begin(), values.end(), 0);
    size_t bytes = values.size() * sizeof(int32_t);
    return addBuffer(bytes, {reinterpret_cast<char *>(values.data()), bytes});
  }
  if (key == "i32")
    parameters.push_back(bytesOf(static_cast<uint32_t>(number(value))));
  else if (key == "print" || key == "save")
    outputs.emplace_back(last, value);
  else
    return createStringError("unknown word '" + key + "'");
  return Error::success();
}

Error Launch::report() {
  for (auto [buffer, path] : outputs) {
    std::vector<int32_t> values(divideCeil(buffer.bytes, sizeof(int32_t)));
    MutableArrayRef<char> bytes(reinterpret_cast<char *>(values.data()),
                                buffer.bytes);
    orExit(simulator->download(bytes, buffer.address));
    if (path.empty()) {
      interleave(values, outs(), " ");
      outs() << '\n';
    } else if (Error error = writeToOutput(path, [&](raw_ostream &os) {
                 os.write(bytes.data(), bytes.size());
                 return Error::success();
               })) {
      return error;
    }
  }
  printStatistics(simulator->statistics(), outs());
  return Error::success();
}

Error Launch::run(Kernels &file, StringRef entry, ArrayRef<StringRef> words) {
  SmallVector<std::pair<StringRef, StringRef>> rest;
  for (StringRef word : words)
    if (auto [key, value] = word.split('='); !configure(key, value))
      rest.emplace_back(key, value);
  if (Error error =
          createSimulator(orExit(findChip(chip)), options).moveInto(simulator))
    return error;
  for (auto [key, value] : rest)
    if (Error error = addParameter(key, value))
      return error;
  Expected<StringRef> ptx = file.findPtx(entry, orExit(findChip(chip)), level);
  if (!ptx)
    return ptx.takeError();
  auto kernel = simulator->load({.entry = entry, .ptx = *ptx});
  if (!kernel)
    return kernel.takeError();
  SmallVector<ArrayRef<char>> views(parameters.begin(), parameters.end());
  if (Error error = simulator->launch(**kernel, shape, views, 0))
    return error;
  shape.startsEarly = true;
  for (const uint32_t &first : repeats) {
    views.front() = bytesOf(first);
    if (Error error = simulator->launch(**kernel, shape, views, 0))
      return error;
  }
  outs() << "ok\n";
  return report();
}

int main(int argc, char **argv) {
  InitLLVM init(argc, argv);
  if (argc < 2)
    orExit(createStringError("usage: sim-launch FILE [WORD...]"));
  auto file = readFile(argv[1]);
  Kernels kernels(file->getBuffer());
  for (StringRef line : split(file->getBuffer(), '\n')) {
    if (!line.consume_front("// LAUNCH: "))
      continue;
    auto [entry, own] = line.split(' ');
    SmallVector<StringRef> words(argv + 2, argv + argc);
    SplitString(own, words);
    // A kernel prints through the C library.
    (outs() << entry << ": ").flush();
    if (Error error = Launch().run(kernels, entry, words))
      outs() << "error: " << toString(std::move(error)) << '\n';
  }
}
