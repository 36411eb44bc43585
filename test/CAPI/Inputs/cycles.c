// Loads, runs and frees a bundle 10,000 times, on a device that stays open.

#include "check.h"

int main(int argc, char **argv) {
  enum { Cycles = 10000 };
  FamilyDevice *device;
  must(familyDeviceOpenCuda(0, &device));
  float values[6] = {0}, sums[2];
  for (int count = 0; count < Cycles; ++count) {
    FamilyBundle *bundle;
    must(familyBundleRead(argv[argc - 1], &bundle));
    sumRows(bundle, device, 2, 3, values, sums);
    familyBundleFree(bundle);
  }
  familyDeviceFree(device);
  return 0;
}
