// Records sum.mlir on a GPU, and replays it.

#include "check.h"

int main(int argc, char **argv) {
  setvbuf(stdout, NULL, _IONBF, 0);
  FamilyBundle *bundle;
  FamilyDevice *gpu;
  FamilyExecutable *sum;
  must(familyBundleRead(argv[argc - 1], &bundle));
  must(familyDeviceOpenCuda(0, &gpu));
  must(familyExecutableLoad(bundle, gpu, &sum));

  float values[6] = {0};
  const int64_t shape[] = {2, 3};
  FamilyTensor x = {"f32", 2, shape, NULL, values, FamilyOnHost};
  FamilyTensor y = {"f32", 1, shape, NULL, NULL, FamilyOnDevice};
  must(familyDeviceAllocate(gpu, 2 * sizeof(float), &y.data));
  FamilyReplay *replay;
  show("host", familyExecutableRecord(sum, NULL, &x, 1, &y, 1, NULL, &replay));

  x.place = FamilyOnDevice;
  must(familyDeviceAllocate(gpu, sizeof values, &x.data));
  must(familyExecutableRecord(sum, NULL, &x, 1, &y, 1, NULL, &replay));
  for (int count = 0; count < 3; ++count)
    show("run", familyReplayRun(replay, NULL));
  must(familyExecutableSynchronize(sum, NULL));

  must(familyDeviceRelease(gpu, x.data));
  must(familyDeviceRelease(gpu, y.data));
  familyExecutableFree(sum);
  familyDeviceFree(gpu);
  familyBundleFree(bundle);
  familyReplayFree(replay);
  return 0;
}
