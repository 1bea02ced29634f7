kreach_test(Patch kreachPatch)
