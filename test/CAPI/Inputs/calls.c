// Compiles sum.mlir, calls it rightly, and then in each wrong way.

#include "check.h"
#include "family-c/Compiler.h"

#include <string.h>

static void printDiagnostic(const FamilyDiagnostic *diagnostic, void *label) {
  printf("%s: %s at %s line %u column %u\n", (const char *)label,
         diagnostic->severity, diagnostic->file, diagnostic->line,
         diagnostic->column);
}

static void compileWrongly(const char *text, size_t length) {
  FamilyBundle *bundle = NULL;
  char label[] = "diagnostic";
  FamilyCompileOptions options = {.size = sizeof options,
                                  .onDiagnostic = printDiagnostic,
                                  .userData = label};
  const char *bad = "func.func @f() {\n  return %x : f32\n}";
  show("syntax",
       familyCompile(bad, strlen(bad), "bad.mlir", &options, &bundle));
  options = (FamilyCompileOptions){.size = sizeof options, .chip = "sm_1"};
  show("chip", familyCompile(text, length, NULL, &options, &bundle));
  static char deep[100000];
  memset(deep, '[', sizeof deep);
  show("deep", familyCompile(deep, sizeof deep, NULL, NULL, &bundle));
  show("source", familyCompile(NULL, 0, NULL, NULL, &bundle));
  show("folder", familyBundleRead("no-such-bundle", &bundle));
}

/// A program built against another version has shorter or longer options.
static void compileWithOtherOptions(void) {
  const char *text = "func.func @f(%x: tensor<1xi8>) -> tensor<1xi8> {\n"
                     "  return %x : tensor<1xi8>\n}";
  struct {
    FamilyCompileOptions known;
    const char *future;
  } options = {.known.chip = "sm_80"};
  const size_t sizes[] = {offsetof(FamilyCompileOptions, chip), sizeof options};
  FamilyBundle *bundle;
  for (int index = 0; index < 2; ++index) {
    options.known.size = sizes[index];
    must(familyCompile(text, strlen(text), NULL, &options.known, &bundle));
    printf("options give %s\n", familyBundleChip(bundle));
    familyBundleFree(bundle);
  }
  options.future = "on";
  show("newer",
       familyCompile(text, strlen(text), NULL, &options.known, &bundle));
  options.known.size = 0;
  show("unset",
       familyCompile(text, strlen(text), NULL, &options.known, &bundle));
}

static void callWrongly(FamilyExecutable *sum, FamilyTensor x, FamilyTensor y) {
#define TRY(label, change)                                                     \
  do {                                                                         \
    FamilyTensor in = x, out = y;                                              \
    change;                                                                    \
    show(label, familyExecutableRun(sum, NULL, &in, 1, &out, 1, NULL));        \
  } while (0)
  const int64_t columns[] = {1, 2}, negative[] = {2, -3}, three = 3,
                huge[] = {INT64_MAX, 4};
  TRY("type", in.type = "f16");
  TRY("rank", in.rank = 1);
  TRY("negative", in.shape = negative);
  TRY("huge", in.shape = huge);
  TRY("strides", in.strides = columns);
  TRY("result", out.shape = &three);
  TRY("data", out.data = NULL);
  TRY("overlap", out.data = (float *)in.data + 5);
  TRY("alignment", (in.place = FamilyOnDevice, in.data = (char *)in.data + 2));
  TRY("place", in.place = 7);
  show("count", familyExecutableRun(sum, NULL, &x, 1, NULL, 0, NULL));
  show("entry", familyExecutableRun(sum, "product", &x, 1, &y, 1, NULL));
  show("handle", familyExecutableRun(NULL, NULL, &x, 1, &y, 1, NULL));
  TRY("fault", in.place = FamilyOnDevice);
}

int main(int argc, char **argv) {
  size_t length = 0;
  char *text = slurp(argv[argc - 1], &length);
  FamilyBundle *bundle;
  FamilyDevice *device;
  FamilyExecutable *sum;
  FamilyCompileOptions options = {.size = sizeof options, .ptxas = "none"};
  must(familyCompile(text, length, "sum.mlir", &options, &bundle));
  must(familyDeviceOpenSimulator(familyBundleChip(bundle), &device));
  must(familyExecutableLoad(bundle, device, &sum));
  printf("entry %s for %s\n", familyBundleEntryName(bundle, 0),
         familyDeviceChip(device));
  // The executable keeps both alive.
  familyBundleFree(bundle);
  familyDeviceFree(device);

  float values[] = {1, 2, 3, 40, 50, 60}, sums[2];
  const int64_t shape[] = {2, 3}, strides[] = {3, 1};
  FamilyTensor x = {"f32", 2, shape, strides, values, FamilyOnHost};
  FamilyTensorType type;
  must(familyBundleInferOutputs(familyExecutableBundle(sum), "sum", &x, 1,
                                &type, 1));
  FamilyTensor y = {type.type, type.rank, type.shape, NULL, sums, FamilyOnHost};
  callWrongly(sum, x, y);
  must(familyExecutableRun(sum, "sum", &x, 1, &y, 1, NULL));
  printf("sums: %g %g\n", sums[0], sums[1]);

  FamilyReplay *replay;
  must(familyExecutableRecord(sum, "sum", &x, 1, &y, 1, NULL, &replay));
  // The replay keeps the executable alive.
  familyExecutableFree(sum);
  values[0] = 101;
  must(familyReplayRun(replay, NULL));
  printf("replayed: %g %g\n", sums[0], sums[1]);
  familyReplayFree(replay);
  compileWrongly(text, length);
  compileWithOtherOptions();
  free(text);
  return 0;
}
