#pragma once

#include <sys/types.h>

#include <functional>
#include <stdexcept>
#include <string>
#include <type_traits>

namespace hoist {

// The other process crashed, ended or missed its deadline.
struct ChildLost : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// It missed its deadline.
struct ChildLate : ChildLost {
  using ChildLost::ChildLost;
};

// "crashed with signal 11 (Segmentation fault)" and the like, from a status of waitpid.
std::string describe_ending(int wait_status);

// A forked copy of this process, which exchanges plain data with it and dies with it. What the copy prints goes to
// standard error. The parent must have no other threads.
class Child {
 public:
  // `body` runs in the copy, where its argument is the link to the parent.
  explicit Child(const std::function<void(Child&)>& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  template <class Message>
  void send(const Message& message) const {
    static_assert(std::is_trivially_copyable_v<Message>);
    send_bytes(&message, sizeof message);
  }

  // Throws ChildLost if nothing comes within the time, which stands still while this process is suspended, and while a
  // copy of idle priority waits for a core. Zero waits for ever. `meanwhile` runs several times a second.
  template <class Message>
  Message receive(double seconds = 0, const std::function<void()>& meanwhile = [] {}) {
    Message message;
    receive_bytes(&message, sizeof message, seconds, meanwhile);
    return message;
  }

  double cpu_time() const;
  // Stops or resumes the copy with all its threads.
  void set_paused(bool paused) const;

 private:
  void send_bytes(const void* data, std::size_t size) const;
  void receive_bytes(void* data, std::size_t size, double seconds, const std::function<void()>& meanwhile);
  bool is_starving() const;
  int stop();

  pid_t process_ = 0;
  int socket_ = -1;
};

}  // namespace hoist
