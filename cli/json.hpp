// Every --json output is made here, so that one file pays for the JSON library's header.
#pragma once

#include <string>

namespace hoist::cli {

struct Row;

std::string to_json(const Row& row);

// Prints an array as its elements become known, one to a line.
class JsonList {
 public:
  void print(const std::string& element);
  void finish() const;

 private:
  bool is_open_ = false;
};

}  // namespace hoist::cli
