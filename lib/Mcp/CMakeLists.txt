kreach_module(Mcp kreachRunner)
