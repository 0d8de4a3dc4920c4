#include <malloc.h>

#include <cstdio>

#include "tests/support/call.hpp"
#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace hoist::test {
namespace {

int run_as_child(const std::string& name, const Words& arguments) {
  for (const Child& child : children()) {
    if (child.name != name) continue;
    seed_random(name);
    child.body(arguments);
    return 0;
  }
  std::fprintf(stderr, "no child is named %s\n", name.c_str());
  return 2;
}

CHILD(one_call) {
  const Matrix one({'s'}, Dense(1, 1, 1));
  const Matrix result({'s'}, Dense(1, 1));
  call_fortran(hoist_library(), {'s'}, "gemm", {'N', 'N', 1, 1, 1, Value(1), one, 1, one, 1, Value(0), result, 1});
}

int print_device() {
  const std::string log = expect_success(run_child("one_call", {}, forced())).err;
  expect_routes(log, "sgemm");
  std::puts(split_lines(log.substr(log.find("device=")))[0].c_str());
  return 0;
}

bool matches(const std::string& name, const Words& patterns, bool exactly) {
  for (const std::string& pattern : patterns) {
    if (exactly ? name == pattern : contains(name, pattern)) return true;
  }
  return patterns.empty();
}

int run_selected(const Words& words) {
  setenv("HOIST_DEVICE", "cpu", 0);
  setenv("HOIST_START_TIMEOUT", "300", 0);           // PoCL compiles slowly on a busy machine
  setenv("POCL_WORK_GROUP_SPECIALIZATION", "0", 0);  // or it compiles each kernel a second time
  setenv("XDG_CACHE_HOME", tree_file("test-cache").c_str(), 1);
  bool list = false;
  bool exactly = false;
  int shard = 1;
  int shards = 1;
  Words patterns;
  for (std::size_t i = 0; i < words.size(); ++i) {
    if (words[i] == "--device") return print_device();
    if (words[i] == "--list") {
      list = true;
    } else if (words[i] == "--exact") {
      exactly = true;
    } else if (words[i] == "--shard") {
      ++i;
      CHECK(i < words.size() && std::sscanf(words[i].c_str(), "%d/%d", &shard, &shards) == 2 && shards > 0,
            "--shard takes I/N");
    } else {
      patterns.push_back(words[i]);
    }
  }
  std::vector<Case> selected;
  int position = 0;
  for (const Case& each : cases()) {
    if (matches(each.name, patterns, exactly) && position++ % shards == shard - 1) selected.push_back(each);
  }
  CHECK(!selected.empty(), "no case is selected");
  if (list) {
    for (const Case& each : selected) std::puts(each.name.c_str());
    return 0;
  }
  setenv("HOIST_THRESHOLD", "0", 1);
  setenv("TMPDIR", scratch_folder().c_str(), 1);  // so that a child which is killed leaves nothing behind
  capture_log();
  return run_cases(selected) == 0 ? 0 : 1;
}

}  // namespace
}  // namespace hoist::test

int main(int count, char** values) {
  using namespace hoist::test;
  if (count >= 3 && std::string(values[1]) == "--child") return run_as_child(values[2], {values + 3, values + count});
  // The judge makes and drops many large matrices, and fresh pages for each would take most of its time.
  mallopt(M_MMAP_MAX, 0);
  mallopt(M_TRIM_THRESHOLD, 1 << 30);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return run_selected({values + 1, values + count});
}
