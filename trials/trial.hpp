// What a routine's description works with: it asks for operands, has the routine called, and compares expressions.
#pragma once

#include <functional>
#include <stdexcept>
#include <variant>
#include <vector>

#include "fallback/fortran_call.hpp"
#include "trials/arena.hpp"
#include "trials/linear_map.hpp"
#include "trials/routine.hpp"

namespace hoist::trials {

// Passed without a leading dimension.
struct Array {
  void* data;
  Array(void* start) : data(start) {}
  Array(const Matrix& column) : data(column.data) {}
};

// Sized by a workspace query, and passed with its length unless `with_length` is off.
struct Workspace {
  enum Element { scalar, real, integer } element = scalar;
  bool with_length = true;
};

// The routine has been shown to be wrong.
struct WrongResult : std::runtime_error {
  explicit WrongResult(const std::string& how = "the kernels gave a wrong answer") : runtime_error(how) {}
};

struct Info {};
struct Omitted {};

// A Matrix is passed with its leading dimension, a Scalar in the routine's precision, and a double as a real one.
using Argument = std::variant<char, Index, double, Scalar, Matrix, Array, Workspace, Info, Omitted>;
using Arguments = std::vector<Argument>;

class Trial {
 public:
  using Step = std::function<void()>;
  // Decides how often to call, and times it. It must run `restore` between any two calls.
  using Repeater = std::function<void(const Step& call, const Step& restore)>;

  // It returns the register in which a real function leaves its value.
  using Function = std::function<double(const fallback::RawArguments&)>;

  struct Options {
    bool guard = false;          // fail if the routine writes outside its outputs
    bool fresh_outputs = false;  // hand over pure outputs in pages that were never touched
  };

  Trial(const Case& call, Function function, Arena& arena, Options options, Repeater repeat);

  Matrix input(Index rows, Index cols, Fill fill = Fill::random) { return updated(rows, cols, fill, Band::none()); }
  // An operand that the routine overwrites within `written`.
  Matrix updated(Index rows, Index cols, Fill fill = Fill::random, Band written = {});
  // The same for one that it does not read.
  Matrix output(Index rows, Index cols, Band written = {});
  Matrix real_output(Index rows);
  // 32-bit integers that are zero before each call.
  Matrix zeroed_integers(Index count) { return add(Precision::s, count, 1, Fill::zero, {}, true); }
  Array scratch(Index reals);
  // An argument that only the complex form has.
  Argument if_complex(const Argument& argument) const { return is_complex(case_.precision) ? argument : Omitted{}; }
  // A copy of an operand as it was before the call.
  Matrix original(Matrix operand);

  // Times the call. Throws if `info` is not zero.
  void run(const Arguments& arguments);
  // One more call on restored operands, which is not timed.
  void run_again(const Arguments& arguments);
  // What a function has returned.
  double value() const { return value_; }
  // The count by which the call's route would be judged.
  double flops() const { return flops_; }
  void set_flops(double flops) { flops_ = flops; }

  // A relative error in units of n eps, as LAPACK's tests give it, with the largest size of the case for n.
  double in_units(double relative_error) const;
  double residual(const LinearMap& reference, const LinearMap& other) const {
    return in_units(relative_difference(reference, other));
  }

 private:
  struct Operand {
    Matrix matrix;
    Band written;
    bool is_read;
  };
  Matrix add(Precision precision, Index rows, Index cols, Fill fill, Band written, bool is_read);
  void restore() const;
  std::uint64_t hash_read_only_parts() const;

  Case case_;
  Function function_;
  Arena& arena_;
  Options options_;
  Repeater repeat_;
  std::vector<Operand> operands_;
  double flops_ = 0;
  double value_ = 0;
};

// A product of sizes that cannot overflow.
inline double volume(Index a, Index b, Index c) {
  return static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(c);
}

}  // namespace hoist::trials
