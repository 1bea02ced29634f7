kreach_module(Triage PUBLIC kreachIndex kreachPatch PRIVATE kreachBundle kreachIndexer)
