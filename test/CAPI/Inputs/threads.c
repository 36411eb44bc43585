// Eight threads at once each compile sum.mlir, and run it both on a simulator
// of their own and on one that they share.

#include "check.h"
#include "family-c/Compiler.h"

#include <pthread.h>

enum { Threads = 8, Rows = 3, Columns = 200 };
static char *text;
static size_t length;
static FamilyDevice *sharedDevice;

/// The number of right sums.
static int runOn(FamilyDevice *device, const FamilyBundle *bundle, int scale) {
  float values[Rows][Columns], sums[Rows];
  for (int row = 0; row < Rows; ++row)
    for (int column = 0; column < Columns; ++column)
      values[row][column] = (float)(scale * column + row);
  sumRows(bundle, device, Rows, Columns, values, sums);
  int right = 0;
  for (int row = 0; row < Rows; ++row)
    right += sums[row] == scale * Columns * (Columns - 1) / 2 + row * Columns;
  return right;
}

/// Replaces the thread's number with its count of right sums.
static void *work(void *argument) {
  int *number = argument;
  FamilyBundle *bundle;
  FamilyDevice *own;
  FamilyCompileOptions options = {.size = sizeof options, .ptxas = "none"};
  must(familyCompile(text, length, NULL, &options, &bundle));
  must(familyDeviceOpenSimulator(NULL, &own));
  *number = runOn(own, bundle, *number) + runOn(sharedDevice, bundle, -*number);
  familyDeviceFree(own);
  familyBundleFree(bundle);
  return NULL;
}

int main(int argc, char **argv) {
  text = slurp(argv[argc - 1], &length);
  must(familyDeviceOpenSimulator(NULL, &sharedDevice));
  pthread_t threads[Threads];
  int numbers[Threads], right = 0;
  for (int index = 0; index < Threads; ++index) {
    numbers[index] = index + 1;
    if (pthread_create(&threads[index], NULL, work, &numbers[index]))
      return 1;
  }
  for (int index = 0; index < Threads; ++index) {
    pthread_join(threads[index], NULL);
    right += numbers[index];
  }
  printf("%d of %d sums are right\n", right, 2 * Threads * Rows);
  familyDeviceFree(sharedDevice);
  free(text);
  return 0;
}
