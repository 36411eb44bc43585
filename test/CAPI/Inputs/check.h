// What the C tests share.

#include "family-c/Runtime.h"

#include <stdio.h>
#include <stdlib.h>

static inline void must(FamilyError *error) {
  if (!error)
    return;
  fprintf(stderr, "unexpected: %s\n", familyErrorMessage(error));
  exit(1);
}

/// Prints an error that the test expects.
static inline void show(const char *label, FamilyError *error) {
  printf("%s: %s\n", label, error ? familyErrorMessage(error) : "no error");
  familyErrorFree(error);
}

/// The text of a file, in memory that the caller frees.
static inline char *slurp(const char *path, size_t *length) {
  enum { Limit = 1 << 16 };
  char *text = calloc(Limit, 1);
  FILE *file = fopen(path, "rb");
  if (!file)
    exit(1);
  *length = fread(text, 1, Limit - 1, file);
  fclose(file);
  return text;
}

/// Loads the bundle of sum.mlir, sums the rows of `values`, and frees it again.
static inline void sumRows(const FamilyBundle *bundle, FamilyDevice *device,
                           int64_t rows, int64_t columns, void *values,
                           float *sums) {
  const int64_t shape[] = {rows, columns};
  FamilyTensor x = {"f32", 2, shape, NULL, values, FamilyOnHost};
  FamilyTensor y = {"f32", 1, shape, NULL, sums, FamilyOnHost};
  FamilyExecutable *sum;
  must(familyExecutableLoad(bundle, device, &sum));
  must(familyExecutableRun(sum, NULL, &x, 1, &y, 1, NULL));
  familyExecutableFree(sum);
}
