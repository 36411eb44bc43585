// Loads, runs and frees a bundle 10,000 times.

#include "check.h"

static void cycle(const FamilyBundle *bundle, FamilyDevice *device) {
  float values[6] = {0}, sums[2];
  const int64_t shape[] = {2, 3};
  FamilyTensor x = {"f32", 2, shape, NULL, values, FamilyOnHost};
  FamilyTensor y = {"f32", 1, shape, NULL, sums, FamilyOnHost};
  FamilyExecutable *sum;
  must(familyExecutableLoad(bundle, device, &sum));
  must(familyExecutableRun(sum, NULL, &x, 1, &y, 1, NULL));
  familyExecutableFree(sum);
}

int main(int argc, char **argv) {
  enum { Cycles = 10000 };
  FamilyBundle *bundle;
  FamilyDevice *device;
  must(familyBundleRead(argv[argc - 1], &bundle));
  must(familyDeviceOpenCuda(0, &device));
  for (int count = 0; count < Cycles; ++count)
    cycle(bundle, device);
  familyDeviceFree(device);
  familyBundleFree(bundle);
  return 0;
}
