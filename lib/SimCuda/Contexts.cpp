// Contexts, and each thread's stack of them.

#include "SimCuda/Gate.h"

using namespace mlir::family::simcuda;
namespace simcuda = mlir::family::simcuda;

Context *Context::current() {
  std::vector<CUcontext> &stack = thisThread().contexts;
  return stack.empty() ? nullptr : find(stack.back());
}

static CUresult checkAlive(const Context *context) {
  CU_REQUIRE(context, INVALID_CONTEXT, "the thread has no current context");
  CU_REQUIRE(context->isActive, CONTEXT_IS_DESTROYED,
             "the context was destroyed or reset");
  return CUDA_SUCCESS;
}

CUresult simcuda::checkContext(const Context *context) {
  CU_TRY(checkAlive(context));
  return process().fault ? fail(process().fault, process().faultReport)
                         : CUDA_SUCCESS;
}

template <typename T, typename Destroy>
static void destroyAll(const Context &context, Destroy destroy) {
  for (auto &[handle, object] : llvm::make_early_inc_range(T::all()))
    if (object->context == context.handle)
      std::invoke(destroy, *object);
}

/// Frees all that the context owns. Its handle stays known.
static void deactivate(Context &context) {
  destroyAll<Stream>(context, destroyStream);
  destroyAll<Event>(context, &Event::erase);
  destroyAll<Module>(context, &Module::erase);
  for (auto &[address, block] : llvm::make_early_inc_range(process().blocks))
    if (block.context == context.handle && block.isLive)
      release(block);
  context.defaultStreams.clear();
  context.limits.clear();
  context.isActive = false;
}

static CUresult retainPrimary(CUcontext &handle, CUdevice device) {
  CU_TRY(checkDevice(device));
  if (!process().primary)
    process().primary = Context::create().handle;
  handle = process().primary;
  Context &primary = *Context::find(handle);
  ++primary.retains;
  primary.isActive = true;
  return CUDA_SUCCESS;
}

static CUresult releasePrimary(CUdevice device) {
  CU_TRY(checkDevice(device));
  Context *primary = Context::find(process().primary);
  CU_REQUIRE(primary && primary->retains, INVALID_CONTEXT,
             "the primary context is not retained");
  if (--primary->retains == 0)
    deactivate(*primary);
  return CUDA_SUCCESS;
}

static CUresult resetPrimary(CUdevice device) {
  CU_TRY(checkDevice(device));
  if (Context *primary = Context::find(process().primary))
    deactivate(*primary);
  return CUDA_SUCCESS;
}

static CUresult getPrimaryState(CUdevice device, unsigned &flags, int &active) {
  Context *primary = Context::find(process().primary);
  flags = 0;
  active = primary && primary->isActive;
  return checkDevice(device);
}

static CUresult create(CUcontext &handle, unsigned, CUdevice device) {
  CU_TRY(checkDevice(device));
  handle = thisThread().contexts.emplace_back(Context::create().handle);
  return CUDA_SUCCESS;
}

static CUresult createWithAffinity(CUcontext &handle, CUexecAffinityParam *,
                                   int count, unsigned flags, CUdevice device) {
  CU_REQUIRE(count == 0, NOT_SUPPORTED, "the simulator has no affinities");
  return create(handle, flags, device);
}

static CUresult createWithParameters(CUcontext &handle, CUctxCreateParams_st *,
                                     unsigned flags, CUdevice device) {
  return create(handle, flags, device);
}

static CUresult destroy(CUcontext handle) {
  Context *context = Context::find(handle);
  CU_REQUIRE(context && context->isActive && handle != process().primary,
             INVALID_CONTEXT, "the context is not one of cuCtxCreate");
  deactivate(*context);
  if (Context::current() == context)
    thisThread().contexts.pop_back();
  return CUDA_SUCCESS;
}

static CUresult push(CUcontext handle) {
  CU_REQUIRE(Context::find(handle), INVALID_CONTEXT, "unknown context");
  thisThread().contexts.push_back(handle);
  return CUDA_SUCCESS;
}

static CUresult pop(CUcontext *handle) {
  CU_REQUIRE(Context::current(), INVALID_CONTEXT,
             "the thread has no current context");
  give(handle, thisThread().contexts.back());
  thisThread().contexts.pop_back();
  return CUDA_SUCCESS;
}

static CUresult setCurrent(CUcontext handle) {
  CU_REQUIRE(!handle || Context::find(handle), INVALID_CONTEXT,
             "unknown context");
  if (Context::current())
    thisThread().contexts.pop_back();
  return handle ? push(handle) : CUDA_SUCCESS;
}

static CUresult getCurrent(CUcontext &handle) {
  handle = Context::current() ? Context::current()->handle : nullptr;
  return CUDA_SUCCESS;
}

static Context *givenOrCurrent(CUcontext handle) {
  return handle ? Context::find(handle) : Context::current();
}

static CUresult getDeviceOf(CUdevice &device, CUcontext handle) {
  device = 0;
  return checkAlive(givenOrCurrent(handle));
}

static CUresult getDevice(CUdevice &device) {
  return getDeviceOf(device, nullptr);
}

static CUresult synchronizeOne(CUcontext handle) {
  Context *context = givenOrCurrent(handle);
  CU_TRY(checkContext(context));
  CUresult status = CUDA_SUCCESS;
  for (auto &[key, stream] : Stream::all())
    if (stream->context == context->handle && stream->capture())
      status =
          violate(*stream->capture(), CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
                  "waiting for the context of a capturing stream");
  settle();
  return status;
}

static CUresult synchronize() { return synchronizeOne(nullptr); }

/// Limits are kept, and bound nothing.
static CUresult getLimit(size_t &value, CUlimit limit) {
  CU_REQUIRE(limit < CU_LIMIT_MAX, UNSUPPORTED_LIMIT, "unknown limit");
  value = Context::current()->limits[limit];
  return CUDA_SUCCESS;
}

static CUresult setLimit(CUlimit limit, size_t value) {
  CU_REQUIRE(limit < CU_LIMIT_MAX, UNSUPPORTED_LIMIT, "unknown limit");
  Context::current()->limits[limit] = value;
  return CUDA_SUCCESS;
}

static CUresult getPriorityRange(int *least, int *greatest) {
  give(least, 0);
  give(greatest, 0);
  return CUDA_SUCCESS;
}

FAMILY_DEFINE_ENTRIES(CONTEXT)
