// The worker behind `kreach index`: a ParseRequest a line in, a ParseReply a
// line out.
//
// A file that does not fit a session spoils it, and Clang cannot undo. So the
// worker itself parses only the kernel's public headers, and leaves the files
// to a fork. When the fork's session is spent, the next fork starts from those
// headers and not from nothing.
#pragma once

namespace kreach {

/// Serves until the input ends. The process must have one thread; it ends as
/// its last fork did, by a signal too.
[[noreturn]] void runWorker();

} // namespace kreach
