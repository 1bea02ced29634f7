kreach_module(Facts kreachSupport)
