kreach_module(Patch PUBLIC kreachSupport)
