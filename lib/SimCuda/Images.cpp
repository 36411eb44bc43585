// NVIDIA publishes neither the layout of a fatbin nor the section in which a
// cubin keeps its PTX; these are as the tools of CUDA 12 and 13 write them.

#include "SimCuda/Images.h"

#include "Support/CubinHeader.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Compression.h"
#include "llvm/Support/DataExtractor.h"

using namespace mlir::family::simcuda;
namespace simcuda = mlir::family::simcuda;
using llvm::StringRef;
using Elf = llvm::object::ELF64LEFile;

static constexpr llvm::StringLiteral cubinMagic = "\177ELF",
                                     fatbinMagic = "\x50\xed\x55\xba";
static constexpr size_t fatbinHeaderBytes = 16;

StringRef simcuda::measureImage(const char *image) {
  StringRef text(image);
  if (text.starts_with(fatbinMagic))
    return {image,
            fatbinHeaderBytes + llvm::support::endian::read64le(image + 8)};
  if (!text.starts_with(cubinMagic))
    return text;
  // The tables of sections and of segments come last.
  Elf::Elf_Ehdr header;
  std::memcpy(&header, image, sizeof header);
  return {image,
          std::max(header.e_shoff + header.e_shnum * sizeof(Elf::Elf_Shdr),
                   header.e_phoff + header.e_phnum * sizeof(Elf::Elf_Phdr))};
}

/// What follows `sm_` in the `.target`, to the end of the text.
static StringRef afterTarget(StringRef ptx) {
  while (!ptx.empty()) {
    StringRef line = ptx.ltrim();
    if (line.consume_front(".target"))
      return line.split("sm_").second;
    ptx = line.split('\n').second;
  }
  return "";
}

int simcuda::targetOf(StringRef ptx) {
  int capability = 0;
  afterTarget(ptx).consumeInteger(10, capability);
  return capability;
}

/// Code for a target such as `sm_90a` runs on that chip alone.
static bool suitsDevice(StringRef ptx) {
  int target = targetOf(ptx), device = process().chip->capability;
  bool isSpecific = afterTarget(ptx).ltrim("0123456789").starts_with("a");
  return isSpecific ? target == device : target <= device;
}

static CUresult readCubin(std::string &ptx, StringRef image) {
  // The reader needs aligned bytes.
  std::string copy = image.str();
  llvm::Expected<Elf> file = Elf::create(copy);
  CU_TRY(failIf(file.takeError(), CUDA_ERROR_INVALID_IMAGE));
  int target = mlir::family::capabilityOfCubin(*file),
      device = process().chip->capability;
  CU_REQUIRE(target / 10 == device / 10 && target <= device, NO_BINARY_FOR_GPU,
             "the cubin is for another chip");
  auto sections = file->sections();
  CU_TRY(failIf(sections.takeError(), CUDA_ERROR_INVALID_IMAGE));
  for (const Elf::Elf_Shdr &section : *sections) {
    StringRef name;
    CU_TRY(failIf(file->getSectionName(section).moveInto(name),
                  CUDA_ERROR_INVALID_IMAGE));
    if (!name.starts_with(".nv_debug_ptx_txt"))
      continue;
    llvm::ArrayRef<uint8_t> text;
    CU_TRY(failIf(file->getSectionContents(section).moveInto(text),
                  CUDA_ERROR_INVALID_IMAGE));
    ptx.assign(text.begin(), text.end());
    llvm::replace(ptx, '\0', '\n');
    return CUDA_SUCCESS;
  }
  return fail(CUDA_ERROR_NO_BINARY_FOR_GPU,
              "the simulator runs PTX, and this cubin holds none; load the "
              "PTX, or assemble it with -lineinfo");
}

/// Takes the first member off the body of a fatbin.
static CUresult takeMember(std::string &member, StringRef &body) {
  constexpr uint64_t lz4 = 0x2000, zstd = 0x8000, maxBytes = 1 << 30;
  constexpr size_t leastHeaderBytes = 64;
  llvm::DataExtractor data(body, /*IsLittleEndian=*/true, /*AddressSize=*/8);
  auto field = [&](uint64_t offset, uint32_t bytes) {
    return data.getUnsigned(&offset, bytes);
  };
  uint64_t headerBytes = field(4, 4), bytes = field(8, 8),
           packedBytes = field(16, 4), flags = field(40, 8),
           unpackedBytes = field(56, 8);
  CU_REQUIRE(headerBytes >= leastHeaderBytes &&
                 data.isValidOffsetForDataOfSize(headerBytes, bytes) &&
                 unpackedBytes <= maxBytes,
             INVALID_IMAGE, "the fatbin is damaged");
  StringRef payload = body.substr(headerBytes, bytes);
  body = body.drop_front(headerBytes + bytes);
  member = flags & lz4 ? "" : payload;
  if (!(flags & zstd))
    return CUDA_SUCCESS;
  llvm::SmallVector<uint8_t, 0> unpacked;
  CU_TRY(
      failIf(llvm::compression::decompress(
                 llvm::compression::Format::Zstd,
                 llvm::arrayRefFromStringRef(payload.take_front(packedBytes)),
                 unpacked, unpackedBytes),
             CUDA_ERROR_INVALID_IMAGE));
  member = llvm::toStringRef(unpacked);
  return CUDA_SUCCESS;
}

/// Takes the latest PTX that suits the device. At one target, plain PTX wins
/// over a cubin's copy, which has lost its source lines.
static CUresult readFatbin(std::string &ptx, StringRef image) {
  std::pair best(0, false);
  for (StringRef body = image.substr(fatbinHeaderBytes); !body.empty();) {
    std::string member, text;
    CU_TRY(takeMember(member, body));
    bool isPlain = !member.starts_with(cubinMagic);
    if (isPlain)
      text = member.substr(0, member.find('\0'));
    else if (readCubin(text, member))
      continue;
    std::pair rank(targetOf(text), isPlain);
    if (rank.first && rank > best && suitsDevice(text)) {
      best = rank;
      ptx = std::move(text);
    }
  }
  CU_REQUIRE(best.first, NO_BINARY_FOR_GPU,
             "the fatbin holds no PTX for " + process().chip->name +
                 " that is plain or compressed with zstd");
  return CUDA_SUCCESS;
}

CUresult simcuda::extractPtx(std::string &ptx, StringRef image) {
  if (image.starts_with(cubinMagic))
    return readCubin(ptx, image);
  if (image.starts_with(fatbinMagic))
    return readFatbin(ptx, image);
  ptx = image.split('\0').first;
  return CUDA_SUCCESS;
}
