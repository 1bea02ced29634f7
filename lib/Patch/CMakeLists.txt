kreach_module(Patch kreachSupport)
