family_tool(fam-compile LINK FamilyCHeader FamilyCommand)
