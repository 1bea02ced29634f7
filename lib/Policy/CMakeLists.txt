kreach_module(Policy PUBLIC kreachSupport)
