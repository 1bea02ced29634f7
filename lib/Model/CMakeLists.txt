kreach_module(Model PUBLIC kreachSupport)
# Each section's entry is initialised from its innermost base, whatever lies between.
target_compile_options(kreachModel PRIVATE -Wno-missing-braces)
