// jemalloc reads its options from this name. Linking a kernel touches memory
// all over a large heap, and huge pages spare it most page faults.
// Address space that jemalloc retained would use up half of a `ulimit -v`.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" const char *const malloc_conf = "thp:always,retain:false";
