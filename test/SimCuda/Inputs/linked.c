// A program that is linked to the driver, and calls it as it exits.

#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>

#define CHECK(call)                                                            \
  if ((call) != CUDA_SUCCESS)                                                  \
  _Exit(__LINE__)

static CUdeviceptr x;

static void finish(void) {
  unsigned found = 0;
  CHECK(cuMemcpyDtoH(&found, x + 12, sizeof found));
  CHECK(cuDevicePrimaryCtxRelease(0));
  printf("%u\n", found);
}

int main(int argc, char **argv) {
  CUcontext context;
  CUmodule module;
  CUfunction add;
  unsigned amount = 2;
  void *parameters[] = {&x, &amount};
  atexit(finish);
  CHECK(cuInit(0));
  CHECK(cuDevicePrimaryCtxRetain(&context, 0));
  CHECK(cuCtxSetCurrent(context));
  CHECK(cuModuleLoad(&module, argv[argc - 1]));
  CHECK(cuModuleGetFunction(&add, module, "add"));
  CHECK(cuMemAlloc(&x, 16));
  CHECK(cuMemsetD32(x, 40, 4));
  CHECK(cuLaunchKernel(add, 1, 1, 1, 4, 1, 1, 0, NULL, parameters, NULL));
  return 0;
}
