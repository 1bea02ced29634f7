find_package(SQLite3 REQUIRED)

kreach_module(History PUBLIC kreachCrash PRIVATE kreachCText kreachPatch SQLite::SQLite3)
