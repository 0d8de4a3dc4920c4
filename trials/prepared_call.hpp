#pragma once

#include <vector>

#include "trials/trial.hpp"

namespace hoist::trials {

// A trial's call, with its workspace asked for and allocated.
class PreparedCall {
 public:
  PreparedCall(const Trial::Function& function, Precision precision, const Arguments& arguments, Arena& arena);
  PreparedCall(const PreparedCall&) = delete;
  PreparedCall& operator=(const PreparedCall&) = delete;

  // Throws if `info` is not zero.
  void operator()() const;
  const fallback::RawArguments& raw() const { return raw_; }
  const double& result() const { return result_; }

 private:
  void allocate(Workspace workspace, std::size_t position, Precision precision, Arena& arena);

  const Trial::Function& function_;
  std::vector<fallback::Argument> arguments_;
  fallback::RawArguments raw_;
  mutable int info_ = 0;
  mutable double result_ = 0;
};

}  // namespace hoist::trials
