family_add_subdirectories()
