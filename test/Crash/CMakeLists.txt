kreach_test(Crash kreachCrash)
add_dependencies(CrashTests kreach)
