family_tool(fam-lsp-server LINK FamilyPipelines)
