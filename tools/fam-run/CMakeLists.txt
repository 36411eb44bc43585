family_tool(fam-run LINK FamilyCheck FamilyCommand FamilySimulator)
