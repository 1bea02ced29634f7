kreach_test(Mcp kreachMcp)
