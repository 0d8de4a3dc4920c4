#pragma once

namespace hoist::dispatch {

// Has `last_words` run before SIGTERM ends the process, unless the program handles or ignores that signal. It runs on a
// thread of its own, and may allocate. A forked child must ask again.
void before_termination(void (*last_words)());

}  // namespace hoist::dispatch
