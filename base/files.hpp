// Plain system calls, because streams would bring in the application's locale and leave descriptors to its children.
#pragma once

#include <unistd.h>

#include <string>
#include <vector>

namespace hoist {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }

  operator int() const { return number_; }

 private:
  int number_;
};

// These give what they can get, which may be nothing.
std::string read_all(int descriptor);
std::string read_file(const std::string& path);
std::vector<std::string> sorted_names_in(const std::string& folder);

}  // namespace hoist
