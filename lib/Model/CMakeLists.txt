kreach_module(Model kreachSupport)
