# Kernels spend their time here, so it is optimised in every build.
find_package(Boost REQUIRED CONFIG COMPONENTS context)
family_library(FamilySimulatorMachine NO_MLIR LINK FamilySupport Boost::context)
target_compile_options(FamilySimulatorMachine PRIVATE -O2)
