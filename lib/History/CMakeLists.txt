find_package(SQLite3 REQUIRED)

kreach_module(History kreachCrash kreachPatch SQLite::SQLite3)
