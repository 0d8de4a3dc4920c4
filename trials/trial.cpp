#include "trials/trial.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <stdexcept>

#include "dispatch/routines/signature.hpp"
#include "trials/prepared_call.hpp"

namespace hoist::trials {
namespace {

void discard_pages(const Matrix& matrix) {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  void* start = matrix.data;
  std::size_t bytes = matrix.bytes();
  if (std::align(page, page, start, bytes) != nullptr) madvise(start, bytes / page * page, MADV_DONTNEED);
}

double flops_of(const Case& call, const fallback::RawArguments& raw) {
  const auto routine = dispatch::find_routine(call.name());
  if (!routine) return 0;
  dispatch::CostProbe probe;
  dispatch::Reader reader({*routine, probe, nullptr}, raw, false);
  routine->routine->signature->offer(reader);
  return reader.cost.flops;
}

}  // namespace

Trial::Trial(const Case& call, Function function, Arena& arena, Options options, Repeater repeat)
    : case_(call), function_(std::move(function)), arena_(arena), options_(options), repeat_(std::move(repeat)) {}

Matrix Trial::updated(Index rows, Index cols, Fill fill, Band written) {
  return add(case_.precision, rows, cols, fill, written, true);
}

Matrix Trial::output(Index rows, Index cols, Band written) {
  return add(case_.precision, rows, cols, Fill::random, written, false);
}

Matrix Trial::real_output(Index rows) { return add(real_of(case_.precision), rows, 1, Fill::random, {}, false); }

Array Trial::scratch(Index reals) { return arena_.take(volume(reals, size_of(real_of(case_.precision)), 1)); }

Matrix Trial::original(Matrix operand) {
  operand.data = arena_.take(volume(operand.ld, operand.cols, size_of(operand.precision)));
  operand.generate();
  return operand;
}

void Trial::run(const Arguments& arguments) {
  const PreparedCall call(function_, case_.precision, arguments, arena_);
  flops_ = flops_of(case_, call.raw());
  if (options_.fresh_outputs) restore();
  const std::uint64_t before = hash_read_only_parts();
  repeat_(std::cref(call), [this] { restore(); });
  value_ = load_scalar(real_of(case_.precision), &call.result()).real();
  if (hash_read_only_parts() != before) throw WrongResult("it wrote outside its output");
}

void Trial::run_again(const Arguments& arguments) {
  restore();
  PreparedCall(function_, case_.precision, arguments, arena_)();
}

double Trial::in_units(double relative_error) const {
  return relative_error /
         (static_cast<double>(std::ranges::max(case_.sizes())) * (is_double(case_.precision) ? 0x1p-53 : 0x1p-24));
}

Matrix Trial::add(Precision precision, Index rows, Index cols, Fill fill, Band written, bool is_read) {
  const Matrix matrix = original({precision, rows, cols, rows + case_.padding, nullptr, fill, operands_.size() + 1});
  operands_.push_back({matrix, written, is_read});
  return matrix;
}

void Trial::restore() const {
  for (const auto& [matrix, written, is_read] : operands_) {
    if (!is_read && options_.fresh_outputs) {
      discard_pages(matrix);
    } else if (is_read && written.first != Band::none().first) {
      matrix.generate();
    }
  }
}

std::uint64_t Trial::hash_read_only_parts() const {
  std::uint64_t sum = 0;
  if (options_.guard) {
    for (const Operand& operand : operands_) sum += operand.matrix.hash_outside(operand.written);
  }
  return sum;
}

}  // namespace hoist::trials
