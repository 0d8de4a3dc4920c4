// Every --json output is made here, so that one file pays for the JSON library's header.
#pragma once

#include <string>
#include <vector>

namespace hoist::cli {

struct Attempt;
struct Diagnosis;
struct Findings;
struct Row;

// Whole documents, with a final newline.
std::string to_json(const Diagnosis& diagnosis);
std::string to_json(const std::vector<Findings>& list, const std::string& device);

// Elements of a list.
std::string to_json(const Attempt& attempt);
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
