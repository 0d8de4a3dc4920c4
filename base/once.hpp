// A value that is made at first use and never destroyed, since exit handlers call BLAS too.
#pragma once

#include <unistd.h>

#include <atomic>

namespace hoist {

// Unlike a static variable's guard, this does not hang a child that is forked while another thread makes the value.
template <class Value>
class Once {
 public:
  template <class Make>
  Value& get(Make make) {
    while (value_ == nullptr) {
      if (pid_t seen = maker_; seen == getpid() || !maker_.compare_exchange_strong(seen, getpid())) {
        usleep(100);
        continue;
      }
      try {
        value_ = new Value(make());
      } catch (...) {
        maker_ = 0;
        throw;
      }
    }
    return *value_;
  }

 private:
  std::atomic<Value*> value_ = nullptr;
  std::atomic<pid_t> maker_ = 0;
};

}  // namespace hoist
