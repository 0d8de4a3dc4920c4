#include "cli/trials/fortran_call.hpp"

#include <climits>
#include <stdexcept>
#include <string>
#include <tuple>

namespace hoist::cli {
namespace {

template <class... Cases>
struct Overloaded : Cases... {
  using Cases::operator()...;
};
template <class... Cases>
Overloaded(Cases...) -> Overloaded<Cases...>;

int to_integer(Index value) {
  if (value > INT_MAX) throw std::runtime_error("the call is too large for 32-bit integers");
  return static_cast<int>(value);
}

}  // namespace

FortranCall::FortranCall(void* function, Precision precision, const Arguments& arguments, Arena& arena)
    : function_(function) {
  // What follows the arguments serves as the hidden lengths of the flags. The C calling convention ignores the rest.
  pointers_.fill(reinterpret_cast<void*>(1));
  std::vector<std::pair<Workspace, std::size_t>> queries;
  const Overloaded add{
      [&](char flag) { add_value().letter = flag; },
      [&](Index size) { add_integer(size); },
      [&](double real) { add_scalar(real_of(precision), real); },
      [&](Scalar scalar) { add_scalar(precision, scalar); },
      [&](Array array) { pointers_.at(count_++) = array.data; },
      [&](const Matrix& matrix) {
        pointers_.at(count_++) = matrix.data;
        add_integer(matrix.ld);
      },
      [&](Workspace workspace) {
        queries.emplace_back(workspace, count_);
        add_value();
        if (workspace.with_length) add_integer(-1);
      },
      [&](Info) { info_ = &add_value().integer; },
      [](Omitted) {},
  };
  for (const Argument& argument : arguments) std::visit(add, argument);
  if (!queries.empty()) (*this)();
  for (const auto& [workspace, position] : queries) allocate(workspace, position, precision, arena);
}

void FortranCall::operator()() const {
  std::apply([&](auto... pointers) { reinterpret_cast<void (*)(decltype(pointers)...)>(function_)(pointers...); },
             pointers_);
  if (info_ != nullptr && *info_ != 0) throw std::runtime_error("info = " + std::to_string(*info_));
}

FortranCall::Value& FortranCall::add_value() {
  pointers_.at(count_) = &values_.at(count_);
  return values_[count_++];
}

void FortranCall::add_integer(Index value) { add_value().integer = to_integer(value); }

void FortranCall::add_scalar(Precision precision, Scalar value) { store_scalar(precision, value, &add_value()); }

void FortranCall::allocate(Workspace workspace, std::size_t position, Precision precision, Arena& arena) {
  Value& answer = values_.at(position);
  const double asked =
      workspace.element == Workspace::integer ? answer.integer : load_scalar(real_of(precision), &answer).real();
  const auto length = static_cast<Index>(asked * (1 + 0x1p-22)) + 1;  // A float may have rounded the answer down.
  if (workspace.with_length) values_.at(position + 1).integer = to_integer(length);
  pointers_.at(position) =
      arena.take(volume(length, size_of(workspace.element == Workspace::scalar ? precision : real_of(precision)), 1));
}

}  // namespace hoist::cli
