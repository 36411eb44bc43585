// Calls entries.mlir through its generated header.

#include "check.h"
#include "entries.h"

int main(int argc, char **argv) {
  FamilyBundle *bundle;
  FamilyDevice *device;
  FamilyExecutable *executable;
  FamilyError *refusal = familyBundleRead(argv[argc - 1], &bundle);
  if (refusal) {
    show("refused", refusal);
    return 0;
  }
  must(familyDeviceOpenCuda(0, &device));
  must(familyExecutableLoad(bundle, device, &executable));
  int16_t given[] = {1, 2, 3, 4, 5, -6}, flat[6];
  double scalar;
  void *x, *y;
  must(familyDeviceAllocate(device, sizeof given, &x));
  must(familyDeviceAllocate(device, sizeof given, &y));
  must(familyDeviceUpload(device, x, given, sizeof given));

  must(family_flatten__it_(executable, 2, x, y, NULL));
  must(familyExecutableSynchronize(executable, NULL));
  must(familyDeviceDownload(device, flat, y, sizeof flat));
  must(family_int(executable, y, NULL));
  must(familyExecutableSynchronize(executable, NULL));
  must(familyDeviceDownload(device, &scalar, y, sizeof scalar));
  printf("results: %d %d %g\n", flat[0], flat[5], scalar);
  show("size", family_flatten__it_(executable, -2, x, y, NULL));

  must(familyDeviceRelease(device, x));
  must(familyDeviceRelease(device, y));
  familyExecutableFree(executable);
  familyDeviceFree(device);
  familyBundleFree(bundle);
  return 0;
}
