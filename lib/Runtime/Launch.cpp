// Device memory and tensor maps.

#include "Runtime/Launch.h"

#include "Runtime/Errors.h"
#include "family/Support/Chip.h"

using namespace llvm;
using namespace mlir::family;

Expected<DeviceBuffer> DeviceBuffer::allocate(Driver &driver, uint64_t bytes) {
  DeviceBuffer buffer;
  buffer.bytes = std::max(bytes, granuleBytes);
  FAMILY_TRY(driver.allocate(buffer.bytes).moveInto(buffer.address));
  buffer.driver = &driver;
  return buffer;
}

DeviceBuffer &DeviceBuffer::operator=(DeviceBuffer &&other) noexcept {
  std::swap(driver, other.driver);
  std::swap(address, other.address);
  std::swap(bytes, other.bytes);
  return *this;
}

DeviceBuffer::~DeviceBuffer() {
  // Freeing fails only after a fault, which has been reported.
  if (driver)
    consumeError(driver->free(address));
}

Error mlir::family::reserve(DeviceBuffer &memory, Driver &driver,
                            uint64_t bytes, Stream stream) {
  if (memory.pointer() && memory.size() >= bytes)
    return Error::success();
  if (memory.pointer())
    FAMILY_TRY(driver.synchronize(stream));
  memory = DeviceBuffer();
  return DeviceBuffer::allocate(driver, bytes).moveInto(memory);
}

Expected<DevicePointer> Workspace::provide(Driver &driver, uint64_t bytes,
                                           bool zeroed, Stream stream) {
  if (memory.size() < bytes)
    isZero = false;
  FAMILY_TRY(reserve(memory, driver, bytes, stream));
  if (zeroed && !isZero)
    FAMILY_TRY(driver.fill(memory.pointer(), {'\0'}, memory.size(), stream));
  isZero = zeroed;
  return memory.pointer();
}

Error StandIns::allocate(Driver &driver) {
  for (DeviceBuffer *standIn : {&input, &output}) {
    FAMILY_TRY(DeviceBuffer::allocate(driver, 0).moveInto(*standIn));
    FAMILY_TRY(
        driver.upload(standIn->pointer(), std::vector<char>(standIn->size())));
  }
  return Error::success();
}

bool Operand::isDense() const {
  if (empty())
    return true;
  int64_t elements = 1;
  for (size_t dim = extents.size(); dim-- > 0;)
    if ((extents[dim] != 1 && strides[dim] != elements) ||
        MulOverflow(elements, extents[dim], elements))
      return false;
  return true;
}

TensorMapSpec mlir::family::describeTensorMap(const Operand &operand,
                                              ArrayRef<int64_t> box,
                                              int64_t swizzle) {
  TensorMapSpec spec;
  spec.base = operand.address;
  spec.elementBytes = operand.elementBytes;
  spec.swizzleBytes = swizzle;
  uint64_t spanned = operand.elementBytes;
  for (size_t dim = operand.extents.size(); dim-- > 0;) {
    // A map has no empty dimension, so an empty operand maps its stand-in's one
    // element. A dimension of 1 is never stepped, yet needs a legal stride.
    uint64_t extent = operand.empty() ? 1 : operand.extents[dim];
    if (!spec.extents.empty()) {
      spanned = extent == 1 ? alignTo(spanned, granuleBytes)
                            : operand.strides[dim] * operand.elementBytes;
      spec.strides.push_back(spanned);
    }
    spanned *= extent;
    spec.extents.push_back(extent);
    spec.box.push_back(box[dim]);
  }
  return spec;
}

Error mlir::family::checkChip(StringRef name, const DeviceInfo &device) {
  FAMILY_LET(chip, findChip(name));
  if (chip.runsOn(device.capability))
    return Error::success();
  return makeError(
      "code for {0} cannot run on {1}, which has compute capability {2}.{3}",
      chip.name, device.name, device.capability / 10, device.capability % 10);
}
