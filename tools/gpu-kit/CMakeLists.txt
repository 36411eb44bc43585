# The target FamilyGpuKit writes gpu-kit in the build folder; see docs/gpu-kit.md.
# It takes the wheel's compiler, which needs no LLVM on the machine.
if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
add_custom_target(FamilyGpuKit VERBATIM
  COMMAND python3 -B ${CMAKE_CURRENT_SOURCE_DIR}/pack.py ${PROJECT_BINARY_DIR}
          --strip=${LLVM_TOOLS_BINARY_DIR}/llvm-strip --ptxas=${FAMILY_PTXAS})
add_dependencies(FamilyGpuKit FamilyWheel family-bench family-launch-loop)
