kreach_module(Index kreachReach kreachKbuild)
