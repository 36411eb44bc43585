family_library(FamilyPipelines LINK
  FamilyAnalysis FamilyFromLinalg FamilyManifest FamilyPTX FamilySelection
  FamilyToGPU FamilyToNVVM FamilyTransforms)
