// What the ELF header of a cubin says.

#ifndef FAMILY_LIB_SUPPORT_CUBINHEADER_H
#define FAMILY_LIB_SUPPORT_CUBINHEADER_H

#include "llvm/Object/ELF.h"

namespace mlir::family {

/// The compute capability of its machine code, as 10 * major + minor.
inline int capabilityOfCubin(const llvm::object::ELF64LEFile &cubin) {
  namespace elf = llvm::ELF;
  uint32_t flags = cubin.getHeader().e_flags;
  if (cubin.getHeader().e_ident[elf::EI_ABIVERSION] >
      elf::ELFABIVERSION_CUDA_V1)
    flags >>= elf::EF_CUDA_SM_OFFSET;
  return int(flags & elf::EF_CUDA_SM);
}

} // namespace mlir::family

#endif // FAMILY_LIB_SUPPORT_CUBINHEADER_H
