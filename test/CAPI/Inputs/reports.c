// Loads and checks a manifest, selects for a model and describes a
// partitioning.

#include "family-c/Reports.h"

#include "check.h"

#include <string.h>

static void print(char *text) {
  puts(text);
  familyTextFree(text);
}

int main(int argc, char **argv) {
  const char *manifest = argv[argc - 2];
  char *text;
  must(familyManifestLoad(manifest, NULL, &text));
  print(text);
  show("check", familyManifestCheck(manifest, NULL));
  FamilyManifestOptions elsewhere = {.size = sizeof elsewhere, .root = "."};
  show("elsewhere", familyManifestCheck(manifest, &elsewhere));

  size_t length = 0;
  char *model = slurp(argv[argc - 1], &length);
  FamilySelectionOptions options = {
      .size = sizeof options, .format = "text", .chip = "sm_80"};
  must(familySelect(model, length, "model.mlir", &options, &text));
  print(text);
  options.numRows = 1;
  show("rows", familySelect(model, length, NULL, &options, &text));
  free(model);

  const char *levels = "module attributes {a.b = #family.partitioning<"
                       "space(m=512) leaf(m=64) cubes(m)>} {}";
  must(familyDescribe(levels, strlen(levels), NULL, NULL, &text));
  print(text);
  show("tune", familyTune(NULL, "run", NULL, &text));
  return 0;
}
