// Lets a command unwind before a signal ends it, so that its temporary files go too.
#pragma once

#include <csignal>
#include <initializer_list>

namespace hoist {

// The signal that has come, or 0. A wait for a child throws once there is one.
inline volatile std::sig_atomic_t interruption = 0;

inline void defer_signals() {
  for (const int signal : {SIGHUP, SIGINT, SIGPIPE, SIGTERM}) {
    if (std::signal(signal, [](int number) { interruption = number; }) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

inline void obey_deferred_signal() {
  if (interruption == 0) return;
  std::signal(interruption, SIG_DFL);
  std::raise(interruption);
}

}  // namespace hoist
