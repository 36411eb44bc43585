// The functions of the driver API that the simulated driver has.

#ifndef FAMILY_LIB_SIMCUDA_ENTRIES_H
#define FAMILY_LIB_SIMCUDA_ENTRIES_H

// Each group has a file, whose function answers the row:
//   ONE(name, suffix, since, needs, function)
//   BOTH(name, suffix, perThread, since, function)
// `since` is the CUDA version that brought the symbol. A BOTH row needs a
// context, and has a second symbol whose null stream is the thread's own.
// clang-format off
#define FAMILY_PROCESS_ENTRIES(ONE, BOTH) \
  ONE(cuInit, , 2000, Nothing, initialize) \
  ONE(cuDriverGetVersion, , 2020, Nothing, getVersion) \
  ONE(cuGetErrorName, , 6000, Nothing, getErrorName) \
  ONE(cuGetErrorString, , 6000, Nothing, getErrorString) \
  ONE(cuGetProcAddress, , 11030, Nothing, getAddress) \
  ONE(cuGetProcAddress, _v2, 12000, Nothing, getAddressAndStatus)

#define FAMILY_DEVICE_ENTRIES(ONE, BOTH) \
  ONE(cuDeviceGet, , 2000, Init, getDevice) \
  ONE(cuDeviceGetCount, , 2000, Init, countDevices) \
  ONE(cuDeviceGetName, , 2000, Init, getName) \
  ONE(cuDeviceGetUuid, , 9020, Init, getUuid) \
  ONE(cuDeviceGetUuid, _v2, 11040, Init, getUuid) \
  ONE(cuDeviceGetAttribute, , 2000, Init, getAttribute) \
  ONE(cuDeviceComputeCapability, , 2000, Init, getCapability) \
  ONE(cuDeviceTotalMem, _v2, 3020, Init, getTotalMemory)

#define FAMILY_CONTEXT_ENTRIES(ONE, BOTH) \
  ONE(cuDevicePrimaryCtxRetain, , 7000, Init, retainPrimary) \
  ONE(cuDevicePrimaryCtxRelease, _v2, 11000, Init, releasePrimary) \
  ONE(cuDevicePrimaryCtxReset, _v2, 11000, Init, resetPrimary) \
  ONE(cuDevicePrimaryCtxGetState, , 7000, Init, getPrimaryState) \
  ONE(cuCtxCreate, _v2, 3020, Init, create) \
  ONE(cuCtxCreate, _v3, 11040, Init, createWithAffinity) \
  ONE(cuCtxCreate, _v4, 12050, Init, createWithParameters) \
  ONE(cuCtxDestroy, _v2, 4000, Init, destroy) \
  ONE(cuCtxPushCurrent, _v2, 4000, Init, push) \
  ONE(cuCtxPopCurrent, _v2, 4000, Init, pop) \
  ONE(cuCtxSetCurrent, , 4000, Init, setCurrent) \
  ONE(cuCtxGetCurrent, , 4000, Init, getCurrent) \
  ONE(cuCtxGetDevice, , 2000, Init, getDevice) \
  ONE(cuCtxGetDevice, _v2, 13000, Init, getDeviceOf) \
  ONE(cuCtxSynchronize, , 2000, Context, synchronize) \
  ONE(cuCtxSynchronize, _v2, 13000, Init, synchronizeOne) \
  ONE(cuCtxGetLimit, , 3010, Context, getLimit) \
  ONE(cuCtxSetLimit, , 3010, Context, setLimit) \
  ONE(cuCtxGetStreamPriorityRange, , 5050, Context, getPriorityRange)

#define FAMILY_MEMORY_ENTRIES(ONE, BOTH) \
  ONE(cuMemAlloc, _v2, 3020, Context, allocate) \
  ONE(cuMemAllocPitch, _v2, 3020, Context, allocateRows) \
  ONE(cuMemAllocManaged, , 6000, Context, allocateManaged) \
  ONE(cuMemFree, _v2, 3020, Context, freeNow) \
  BOTH(cuMemAllocAsync, , _ptsz, 11020, allocateInOrder) \
  BOTH(cuMemFreeAsync, , _ptsz, 11020, freeInOrder) \
  ONE(cuMemAllocHost, _v2, 3020, Context, allocatePinned) \
  ONE(cuMemHostAlloc, , 2020, Context, allocatePinnedWithFlags) \
  ONE(cuMemFreeHost, , 2000, Context, freePinned) \
  ONE(cuMemHostRegister, _v2, 6050, Context, registerHost) \
  ONE(cuMemHostUnregister, , 4000, Context, unregisterHost) \
  ONE(cuMemHostGetDevicePointer, _v2, 3020, Context, getDevicePointer) \
  ONE(cuMemGetAddressRange, _v2, 3020, Context, getRange) \
  ONE(cuMemGetInfo, _v2, 3020, Context, getFreeMemory) \
  ONE(cuPointerGetAttribute, , 4000, Init, getAttribute) \
  ONE(cuPointerGetAttributes, , 7000, Init, getAttributes)

#define FAMILY_COPY_ENTRIES(ONE, BOTH) \
  BOTH(cuMemcpy, , _ptds, 4000, copyAny) \
  BOTH(cuMemcpyHtoD, _v2, _ptds, 3020, upload) \
  BOTH(cuMemcpyDtoH, _v2, _ptds, 3020, download) \
  BOTH(cuMemcpyDtoD, _v2, _ptds, 3020, copyOnDevice) \
  BOTH(cuMemcpy2D, _v2, _ptds, 3020, copy2D) \
  BOTH(cuMemcpy2DUnaligned, _v2, _ptds, 3020, copy2D) \
  BOTH(cuMemcpy3D, _v2, _ptds, 3020, copy3D) \
  BOTH(cuMemcpyAsync, , _ptsz, 4000, copyAnyOn) \
  BOTH(cuMemcpyHtoDAsync, _v2, _ptsz, 3020, uploadOn) \
  BOTH(cuMemcpyDtoHAsync, _v2, _ptsz, 3020, downloadOn) \
  BOTH(cuMemcpyDtoDAsync, _v2, _ptsz, 3020, copyOnDeviceOn) \
  BOTH(cuMemcpy2DAsync, _v2, _ptsz, 3020, copy2DOn) \
  BOTH(cuMemcpy3DAsync, _v2, _ptsz, 3020, copy3DOn) \
  BOTH(cuMemsetD8, _v2, _ptds, 3020, fill<uint8_t>) \
  BOTH(cuMemsetD16, _v2, _ptds, 3020, fill<uint16_t>) \
  BOTH(cuMemsetD32, _v2, _ptds, 3020, fill<uint32_t>) \
  BOTH(cuMemsetD8Async, , _ptsz, 3020, fillOn<uint8_t>) \
  BOTH(cuMemsetD16Async, , _ptsz, 3020, fillOn<uint16_t>) \
  BOTH(cuMemsetD32Async, , _ptsz, 3020, fillOn<uint32_t>) \
  BOTH(cuMemsetD2D8, _v2, _ptds, 3020, fillRows<uint8_t>) \
  BOTH(cuMemsetD2D16, _v2, _ptds, 3020, fillRows<uint16_t>) \
  BOTH(cuMemsetD2D32, _v2, _ptds, 3020, fillRows<uint32_t>) \
  BOTH(cuMemsetD2D8Async, , _ptsz, 3020, fillRowsOn<uint8_t>) \
  BOTH(cuMemsetD2D16Async, , _ptsz, 3020, fillRowsOn<uint16_t>) \
  BOTH(cuMemsetD2D32Async, , _ptsz, 3020, fillRowsOn<uint32_t>)

#define FAMILY_MODULE_ENTRIES(ONE, BOTH) \
  ONE(cuModuleLoad, , 2000, Context, loadFile) \
  ONE(cuModuleLoadData, , 2000, Context, load) \
  ONE(cuModuleLoadDataEx, , 2010, Context, loadWithOptions) \
  ONE(cuModuleLoadFatBinary, , 2000, Context, load) \
  ONE(cuModuleUnload, , 2000, Context, unload) \
  ONE(cuModuleGetFunction, , 2000, Context, getFunction) \
  ONE(cuModuleGetGlobal, _v2, 3020, Context, getVariable) \
  ONE(cuLibraryLoadData, , 12000, Init, loadLibrary) \
  ONE(cuLibraryUnload, , 12000, Init, unloadLibrary) \
  ONE(cuLibraryGetKernel, , 12000, Init, getKernel) \
  ONE(cuLibraryGetModule, , 12000, Context, getLibraryModule) \
  ONE(cuKernelGetFunction, , 12000, Context, getKernelFunction) \
  ONE(cuFuncGetAttribute, , 2020, Context, getAttribute) \
  ONE(cuFuncSetAttribute, , 9000, Context, setAttribute) \
  ONE(cuFuncSetCacheConfig, , 3000, Context, setCacheConfig) \
  ONE(cuFuncGetName, , 12030, Context, getName) \
  ONE(cuFuncGetParamInfo, , 12040, Context, getParameter)

#define FAMILY_LAUNCH_ENTRIES(ONE, BOTH) \
  BOTH(cuLaunchKernel, , _ptsz, 4000, launch) \
  BOTH(cuLaunchKernelEx, , _ptsz, 11060, launchWithAttributes) \
  BOTH(cuLaunchCooperativeKernel, , _ptsz, 9000, launchCooperative) \
  BOTH(cuLaunchHostFunc, , _ptsz, 10000, launchOnHost) \
  ONE(cuOccupancyMaxActiveBlocksPerMultiprocessor, , 6050, Context, countCubes) \
  ONE(cuOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, , 7000, Context, countCubesWithFlags) \
  ONE(cuOccupancyMaxActiveClusters, , 11070, Context, countClusters) \
  ONE(cuTensorMapEncodeTiled, , 12000, Context, encodeTiled)

#define FAMILY_STREAM_ENTRIES(ONE, BOTH) \
  ONE(cuStreamCreate, , 2000, Context, create) \
  ONE(cuStreamCreateWithPriority, , 5050, Context, createWithPriority) \
  ONE(cuStreamDestroy, _v2, 4000, Context, destroy) \
  BOTH(cuStreamSynchronize, , _ptsz, 2000, synchronize) \
  BOTH(cuStreamQuery, , _ptsz, 2000, synchronize) \
  BOTH(cuStreamGetId, , _ptsz, 12000, getId) \
  BOTH(cuStreamGetFlags, , _ptsz, 5050, getFlags) \
  BOTH(cuStreamGetPriority, , _ptsz, 5050, getPriority) \
  BOTH(cuStreamGetCtx, , _ptsz, 9020, getContext) \
  BOTH(cuStreamGetCtx, _v2, _ptsz, 12050, getContexts)

#define FAMILY_EVENT_ENTRIES(ONE, BOTH) \
  ONE(cuEventCreate, , 2000, Context, create) \
  ONE(cuEventDestroy, _v2, 4000, Context, destroy) \
  BOTH(cuEventRecord, , _ptsz, 2000, record) \
  BOTH(cuEventRecordWithFlags, , _ptsz, 11010, recordWithFlags) \
  ONE(cuEventSynchronize, , 2000, Context, synchronize) \
  ONE(cuEventQuery, , 2000, Context, synchronize) \
  ONE(cuEventElapsedTime, , 2000, Context, getElapsed) \
  ONE(cuEventElapsedTime, _v2, 12080, Context, getElapsed) \
  BOTH(cuStreamWaitEvent, , _ptsz, 3020, waitFor)

#define FAMILY_CAPTURE_ENTRIES(ONE, BOTH) \
  BOTH(cuStreamBeginCapture, _v2, _ptsz, 10010, beginCapture) \
  BOTH(cuStreamEndCapture, , _ptsz, 10000, endCapture) \
  BOTH(cuStreamIsCapturing, , _ptsz, 10000, getStatus) \
  BOTH(cuStreamGetCaptureInfo, , _ptsz, 10010, getId) \
  BOTH(cuStreamGetCaptureInfo, _v2, _ptsz, 11030, getInfo) \
  BOTH(cuStreamGetCaptureInfo, _v3, _ptsz, 12030, getInfoAndEdges) \
  ONE(cuThreadExchangeStreamCaptureMode, , 10010, Init, exchangeMode)

#define FAMILY_GRAPH_ENTRIES(ONE, BOTH) \
  ONE(cuGraphCreate, , 10000, Init, create) \
  ONE(cuGraphDestroy, , 10000, Init, destroy) \
  ONE(cuGraphAddEmptyNode, , 10000, Init, addEmptyNode) \
  ONE(cuGraphAddKernelNode, _v2, 12000, Context, addKernelNode) \
  ONE(cuGraphGetNodes, , 10000, Init, getNodes) \
  ONE(cuGraphNodeGetType, , 10000, Init, getType) \
  ONE(cuGraphInstantiateWithFlags, , 11040, Context, instantiate) \
  ONE(cuGraphExecKernelNodeSetParams, _v2, 12000, Context, setKernelNode) \
  BOTH(cuGraphUpload, , _ptsz, 11010, upload) \
  BOTH(cuGraphLaunch, , _ptsz, 10000, launch) \
  ONE(cuGraphExecDestroy, , 10000, Init, destroyReplay) \
  ONE(cuUserObjectCreate, , 11030, Init, createObject) \
  ONE(cuUserObjectRetain, , 11030, Init, retainObject) \
  ONE(cuUserObjectRelease, , 11030, Init, releaseObject) \
  ONE(cuGraphRetainUserObject, , 11030, Init, retainInGraph) \
  ONE(cuGraphReleaseUserObject, , 11030, Init, releaseInGraph)

#define FAMILY_ALL_ENTRIES(ONE, BOTH) \
  FAMILY_PROCESS_ENTRIES(ONE, BOTH) \
  FAMILY_DEVICE_ENTRIES(ONE, BOTH) \
  FAMILY_CONTEXT_ENTRIES(ONE, BOTH) \
  FAMILY_MEMORY_ENTRIES(ONE, BOTH) \
  FAMILY_COPY_ENTRIES(ONE, BOTH) \
  FAMILY_MODULE_ENTRIES(ONE, BOTH) \
  FAMILY_LAUNCH_ENTRIES(ONE, BOTH) \
  FAMILY_STREAM_ENTRIES(ONE, BOTH) \
  FAMILY_EVENT_ENTRIES(ONE, BOTH) \
  FAMILY_CAPTURE_ENTRIES(ONE, BOTH) \
  FAMILY_GRAPH_ENTRIES(ONE, BOTH)
// clang-format on

#define FAMILY_DECLARE_ONE(name, suffix, ...)                                  \
  extern "C" void (*const familySim_##name##suffix)();
#define FAMILY_DECLARE_BOTH(name, suffix, perThread, ...)                      \
  FAMILY_DECLARE_ONE(name, suffix, )                                           \
  FAMILY_DECLARE_ONE(name, suffix##perThread, )

// NOLINTNEXTLINE(readability-identifier-naming)
FAMILY_ALL_ENTRIES(FAMILY_DECLARE_ONE, FAMILY_DECLARE_BOTH)

#endif // FAMILY_LIB_SIMCUDA_ENTRIES_H
