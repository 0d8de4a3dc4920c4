#include "fortran_abi/entry_point.hpp"

#include <cmath>

#include "base/clock.hpp"
#include "dispatch/log/log.hpp"
#include "dispatch/log/tally.hpp"
#include "dispatch/routines/signature.hpp"
#include "dispatch/routing/large_calls.hpp"
#include "dispatch/routing/router.hpp"
#include "dispatch/settings.hpp"
#include "fortran_abi/limits.h"
#include "gpu/runtime/device_thread.hpp"

namespace hoist::abi {
namespace {

constinit std::array<EntryPoint, MOST_ENTRY_POINTS> entry_points;
constinit std::atomic<std::size_t> entry_points_taken = 0;

}  // namespace

const EntryPoint* EntryPoint::of(dispatch::TypedRoutine routine, bool cblas, const fallback::Library& cpu,
                                 void* forwarded) {
  const bool logged = dispatch::settings().log.calls;
  if (!logged && !dispatch::keeps_tally() && !dispatch::may_reach_device(routine.routine->level)) return nullptr;
  for (const EntryPoint& known :
       std::span(entry_points).first(std::min(entry_points_taken.load(), entry_points.size()))) {
    if (known.cpu_ == &cpu && known.forwarded_ == forwarded && known.routine_.name() == routine.name()) return &known;
  }
  const std::size_t number = entry_points_taken++;
  if (number >= entry_points.size()) return nullptr;

  EntryPoint& made = entry_points.at(number);
  made.forwarded_ = forwarded;
  made.small_volume_ = std::pow(dispatch::least_order(), 3);
  const auto dimensions = routine.routine->signature->dimensions();
  for (std::size_t i = 0; i < made.places_.size(); ++i) {
    made.places_.at(i) = Frame::place_of(dimensions[std::min(i, dimensions.size() - 1)].position + (cblas ? 1 : 0));
  }
  made.factors_ = dimensions.size() - (dimensions.back().name == dispatch::Nrhs::name.data() ? 1 : 0);
  made.cblas_ = cblas;
  made.logged_ = logged;
  made.routine_ = routine;
  made.cpu_ = &cpu;
  return &made;
}

const EntryPoint* EntryPoint::at(const void* address) {
  const std::size_t number =
      (std::bit_cast<std::uintptr_t>(address) - std::bit_cast<std::uintptr_t>(&hoist_entry_points[0])) /
      trampoline_bytes;
  return number < entry_points.size() ? &entry_points.at(number) : nullptr;
}

void* EntryPoint::address() const {
  return const_cast<std::byte*>(hoist_entry_points + trampoline_bytes * (this - entry_points.data()));
}

// The application's xerbla_ may jump or throw out of a forwarded call, so this frame owns nothing.
void* EntryPoint::route(Frame& frame) const {
  // A job may ask the CPU library for a small step. A substitute takes so many that logging them would take longest.
  if (is_disabled || gpu::is_background_thread() || (dispatch::SubstituteRoutine::is_running && is_small(frame)))
    return forwarded_;
  const bool tallied = dispatch::keeps_tally();
  const Stopwatch watch;
  const dispatch::Signature& signature = *routine_.routine->signature;
  const fallback::RawArguments raw = frame.arguments(signature.arguments(routine_.precision) + (cblas_ ? 1 : 0));
  dispatch::CostProbe probe;
  dispatch::Reader reader({routine_, is_small(frame) ? probe : dispatch::router(), cpu_}, raw, cblas_);

  // The sizes are noted first, since a program may pass the same variable for one of them and for an output.
  std::array<dispatch::NamedSize, 3> sizes{};
  for (std::size_t i = 0; (logged_ || tallied) && i < signature.dimension_count; ++i) {
    std::uintptr_t word = frame.word_at(places_.at(i));
    const fallback::Integers size{cblas_ ? &word : reinterpret_cast<void*>(word), reader.wide};
    sizes.at(i) = {signature.dimensions()[i].name, size[0]};
  }

  void* next = reinterpret_cast<void*>(&hoist_return);
  if (const std::optional<double> result = signature.offer(reader)) {
    store_scalar(real_of(routine_.precision), *result, frame.reals.data());
  } else if (logged_ || reader.is_counted) {
    frame.reals[0] = raw.call(forwarded_);
  } else {
    next = forwarded_;
  }
  end_large_call(reader);
  if (logged_) log_call(reader, {cblas_, {sizes.data(), signature.dimension_count}, watch.seconds()});
  if (tallied) {
    const auto size = [&](std::size_t i) { return i < signature.dimension_count ? sizes.at(i).value : -1; };
    dispatch::OuterCall::note(reader, frame.return_address == hoist_forwarded, {size(0), size(1), size(2)},
                              watch.seconds());
  }
  return next;
}

extern "C" void* hoist_enter_routine(Frame* frame, std::uint32_t number) { return entry_points[number].enter(*frame); }

}  // namespace hoist::abi
