// Loading the plug-ins that are made of plug_in.cpp.
#pragma once

#include <dlfcn.h>

#include "tests/cli/command.hpp"

namespace hoist::test {

// LD_PRELOAD cannot hold a path with a space.
inline Words preloaded(const Words& more = {}) {
  return joined(
      more, {"LD_PRELOAD=libhoist.so", text("LD_LIBRARY_PATH=%s:%s:%s", tree_file("lib").c_str(), test_file("").c_str(),
                                            std::getenv("LD_LIBRARY_PATH") ?: "/usr/lib")});
}

class PlugIn {
 public:
  PlugIn(const std::string& name, const std::string& mode)
      : handle_(dlopen(test_file("lib" + name + "_plug_in.so").c_str(), mode == "lazy" ? RTLD_LAZY : RTLD_NOW)) {
    CHECK(handle_ != nullptr, "%s", dlerror());
  }
  PlugIn(const PlugIn&) = delete;
  ~PlugIn() { dlclose(handle_); }

  template <class Result = int, class... Parameters>
  Result call(const char* function, Parameters... arguments) const {
    return reinterpret_cast<Result (*)(Parameters...)>(dlsym(handle_, function))(arguments...);
  }

  void expect_own_blas(const std::string& way) const {
    const long n = 1;
    const double x = 0;
    const int threads = call("own_threads");
    const bool reached = way == "jump" ? call<double>("jump_to_blas", &n, &x) == threads : call(way.c_str()) == 1;
    CHECK(reached, "by %s, the plug-in whose BLAS has %d threads reached another", way.c_str(), threads);
  }

 private:
  void* handle_;
};

}  // namespace hoist::test
