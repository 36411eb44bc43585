family_library(FamilyCommand LINK FamilyBundle)
target_include_directories(FamilyCommand PUBLIC .)
