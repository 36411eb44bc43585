# Finds `cuda.h` (FAMILY_CUDA_INCLUDE_DIR) and `ptxas` (FAMILY_PTXAS).
find_program(FAMILY_PTXAS ptxas PATHS /usr/local/cuda/bin)
find_path(FAMILY_CUDA_INCLUDE_DIR cuda.h PATHS /usr/local/cuda/include REQUIRED)
