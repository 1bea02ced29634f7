kreach_module(Coverage PUBLIC kreachIndex)
