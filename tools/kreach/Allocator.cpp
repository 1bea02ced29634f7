// jemalloc reads its options from this name. Linking a kernel touches memory
// all over a large heap, and huge pages spare it most page faults.
// NOLINTNEXTLINE(readability-identifier-naming)
// Address space that jemalloc retained would use up half of a `ulimit -v`.
extern "C" const char *const malloc_conf = "thp:always,retain:false";
