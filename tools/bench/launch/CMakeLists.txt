add_executable(family-launch-loop Loop.c)
target_link_libraries(family-launch-loop PRIVATE FamilyOptions FamilyCRuntime)
set_target_properties(family-launch-loop PROPERTIES INSTALL_RPATH $ORIGIN/../lib)
