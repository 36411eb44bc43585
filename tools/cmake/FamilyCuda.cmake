# Finds `cuda.h` (FAMILY_CUDA_INCLUDE_DIR), `ptxas` (FAMILY_PTXAS) and, for
# tests, `nvdisasm` (FAMILY_NVDISASM). The `ptxas` that tools/dev puts in
# build/ptxas comes first. Otherwise a CUDA Toolkit is preferred to the wheels in
# build/venv or in a wheel's build environment. Only the header is required.
file(GLOB wheels ${PROJECT_SOURCE_DIR}/build/venv/lib/python*/site-packages/nvidia/cu13)
foreach(prefix IN LISTS CMAKE_PREFIX_PATH)
  list(APPEND wheels ${prefix}/nvidia/cu13)
endforeach()
set(roots $ENV{CUDA_HOME} $ENV{CUDA_PATH} /usr/local/cuda ${wheels})
find_program(FAMILY_PTXAS ptxas HINTS ${PROJECT_SOURCE_DIR}/build/ptxas
  PATHS ${roots} PATH_SUFFIXES bin)
find_program(FAMILY_NVDISASM nvdisasm PATHS ${roots} PATH_SUFFIXES bin)
get_filename_component(beside_ptxas "${FAMILY_PTXAS}/../.." ABSOLUTE)
find_path(FAMILY_CUDA_INCLUDE_DIR cuda.h
  PATHS ${beside_ptxas} ${roots} PATH_SUFFIXES include
  REQUIRED)
