family_tool(fam-opt LINK FamilyPipelines)
