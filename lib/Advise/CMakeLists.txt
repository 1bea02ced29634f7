kreach_module(Advise PUBLIC kreachDetectors kreachHistory kreachIndex kreachPatch kreachRunner
  PRIVATE kreachBundle kreachIndexer)
