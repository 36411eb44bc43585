// Launches the bundle of linear.mlir through the C API, for launch.py.
//
//   family-launch-loop BUNDLE BATCHES ROWS...
//
// A batch has a launch for each row count. For each batch it prints the host's
// microseconds per launch, and then waits, so that no launch meets a full
// queue.

#include "family-c/Runtime.h"

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

enum { Width = 256, MostRows = 1024, MostLaunches = 512, ElementBytes = 2 };

static void must(FamilyError *error) {
  if (!error)
    return;
  fprintf(stderr, "error: %s\n", familyErrorMessage(error));
  exit(1);
}

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec * 1e6 + (double)now.tv_nsec / 1e3;
}

int main(int argc, char **argv) {
  int launches = argc - 3;
  if (launches < 1 || launches > MostLaunches) {
    fprintf(stderr, "usage: %s BUNDLE BATCHES ROWS...\n", argv[0]);
    return 1;
  }
  int64_t shapes[MostLaunches][2];
  for (int index = 0; index < launches; ++index) {
    shapes[index][0] = strtol(argv[3 + index], NULL, 10);
    shapes[index][1] = Width;
    if (shapes[index][0] > MostRows) {
      fprintf(stderr, "error: more than %d rows\n", MostRows);
      return 1;
    }
  }

  FamilyBundle *bundle;
  FamilyDevice *gpu;
  FamilyExecutable *linear;
  must(familyBundleRead(argv[1], &bundle));
  must(familyDeviceOpenCuda(0, &gpu));
  must(familyExecutableLoad(bundle, gpu, &linear));
  const int64_t square[] = {Width, Width};
  static const char zeros[MostRows * Width * ElementBytes];
  FamilyTensor tensors[3];
  for (int index = 0; index < 3; ++index) {
    tensors[index] = (FamilyTensor){.type = "bf16", .rank = 2, .shape = square};
    must(familyDeviceAllocate(gpu, sizeof zeros, &tensors[index].data));
    must(familyDeviceUpload(gpu, tensors[index].data, zeros, sizeof zeros));
  }

  for (long batch = strtol(argv[2], NULL, 10); batch > 0; --batch) {
    double start = microseconds();
    for (int index = 0; index < launches; ++index) {
      tensors[0].shape = tensors[2].shape = shapes[index];
      must(familyExecutableRun(linear, NULL, tensors, 2, tensors + 2, 1, NULL));
    }
    printf("%f\n", (microseconds() - start) / launches);
    must(familyExecutableSynchronize(linear, NULL));
  }

  for (int index = 0; index < 3; ++index)
    must(familyDeviceRelease(gpu, tensors[index].data));
  familyExecutableFree(linear);
  familyDeviceFree(gpu);
  familyBundleFree(bundle);
  return 0;
}
