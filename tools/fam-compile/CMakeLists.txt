family_tool(fam-compile LINK FamilyCommand)
