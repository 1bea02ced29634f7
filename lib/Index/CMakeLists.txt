kreach_module(Index PUBLIC kreachFlow kreachKbuild kreachReach)
