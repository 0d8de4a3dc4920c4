#include "trials/prepared_call.hpp"

#include <climits>
#include <string>

namespace hoist::trials {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

Index checked(Index value) {
  if (value > INT_MAX) throw std::runtime_error("the call is too large for 32-bit integers");
  return value;
}

}  // namespace

PreparedCall::PreparedCall(const Trial::Function& function, Precision precision, const Arguments& arguments,
                           Arena& arena)
    : function_(function) {
  std::vector<std::pair<Workspace, std::size_t>> queries;
  const Overloaded add{
      [&](char flag) { arguments_.emplace_back(flag); },
      [&](Index size) { arguments_.emplace_back(checked(size)); },
      [&](double real) { arguments_.emplace_back(real_of(precision), real); },
      [&](Scalar scalar) { arguments_.emplace_back(precision, scalar); },
      [&](Array array) { arguments_.emplace_back(array.data); },
      [&](const Matrix& matrix) { arguments_.insert(arguments_.end(), {matrix.data, checked(matrix.ld)}); },
      [&](Workspace workspace) {
        queries.emplace_back(workspace, arguments_.size());
        arguments_.emplace_back(0);  // takes the answer
        if (workspace.with_length) arguments_.emplace_back(-1);
      },
      [&](Info) { arguments_.emplace_back(&info_); },
      [](Omitted) {},
  };
  for (const Argument& argument : arguments) std::visit(add, argument);
  raw_ = fallback::RawArguments(arguments_);
  if (!queries.empty()) (*this)();
  for (const auto& [workspace, position] : queries) allocate(workspace, position, precision, arena);
  raw_ = fallback::RawArguments(arguments_);
}

void PreparedCall::operator()() const {
  result_ = function_(raw_);
  if (info_ != 0) throw WrongResult("info = " + std::to_string(info_));
}

void PreparedCall::allocate(Workspace workspace, std::size_t position, Precision precision, Arena& arena) {
  const void* answer = arguments_.at(position).address();
  const double asked = workspace.element == Workspace::integer ? fallback::Integers{const_cast<void*>(answer)}[0]
                                                               : load_scalar(real_of(precision), answer).real();
  const auto length = static_cast<Index>(asked * (1 + 0x1p-22)) + 1;  // A float may have rounded the answer down.
  if (workspace.with_length) arguments_.at(position + 1) = checked(length);
  arguments_.at(position) =
      arena.take(volume(length, size_of(workspace.element == Workspace::scalar ? precision : real_of(precision)), 1));
}

}  // namespace hoist::trials
