configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
family_add_subdirectories()
