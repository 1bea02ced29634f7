kreach_module(Crash kreachSupport)
