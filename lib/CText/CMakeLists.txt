kreach_module(CText PUBLIC kreachSupport)
