kreach_test(Mcp kreachMcp kreachTinyKernel)
