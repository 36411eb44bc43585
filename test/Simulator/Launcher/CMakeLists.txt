family_tool(sim-launch LINK FamilySimulator FamilyPTX)
