kreach_module(Kbuild kreachSupport)
