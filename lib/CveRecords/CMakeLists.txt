kreach_module(CveRecords PUBLIC kreachSupport)
