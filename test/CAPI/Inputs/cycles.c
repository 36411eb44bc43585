// Loads, runs and frees a bundle 10,000 times.

#include "check.h"

int main(int argc, char **argv) {
  enum { Cycles = 10000 };
  FamilyBundle *bundle;
  FamilyDevice *device;
  must(familyBundleRead(argv[argc - 1], &bundle));
  must(familyDeviceOpenCuda(0, &device));
  float values[6] = {0}, sums[2];
  for (int count = 0; count < Cycles; ++count)
    sumRows(bundle, device, 2, 3, values, sums);
  familyDeviceFree(device);
  familyBundleFree(bundle);
  return 0;
}
