kreach_module(Audit PUBLIC kreachIndex)
