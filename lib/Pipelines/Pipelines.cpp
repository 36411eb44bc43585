// The order of the passes.

#include "family/Pipelines/Pipelines.h"

using namespace mlir;

void family::buildSelectionPipeline(OpPassManager &, const PipelineOptions &) {}
void family::buildKernelPipeline(OpPassManager &, const PipelineOptions &) {}
void family::buildFamilyToNVVMPipeline(OpPassManager &, const PipelineOptions &) {}
void family::buildSerializePipeline(OpPassManager &, const PipelineOptions &) {}
