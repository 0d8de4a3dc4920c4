#include "fortran_abi/meter.hpp"

#include <bit>
#include <cstring>

#include "dispatch/log/log.hpp"
#include "fortran_abi/entry_point.hpp"
#include "fortran_abi/limits.h"
#include "gpu/runtime/device_thread.hpp"

namespace hoist::abi {
namespace {

constinit std::array<Meter, MOST_METERS> meters;  // a hash table

}  // namespace

Meter* Meter::of(std::string_view routine, bool cblas, void* function) {
  for (std::size_t tries = 0, place = std::bit_cast<std::uintptr_t>(function) / 16; tries < meters.size(); ++tries) {
    Meter& meter = meters.at((place + tries) % meters.size());
    if (meter.function_ == function && meter.routine_.data() == routine.data()) return &meter;
    if (meter.is_taken_.exchange(true)) continue;
    meter.routine_ = routine;
    meter.cblas_ = cblas;
    meter.function_ = function;
    return &meter;
  }
  return nullptr;
}

void* Meter::address() const {
  return const_cast<std::byte*>(hoist_meters + trampoline_bytes * (this - meters.data()));
}

// The application's xerbla_ may jump or throw out of the call, so this frame owns nothing.
void* Meter::enter(Frame& frame) {
  dispatch::OuterCall call;
  if (is_disabled || dispatch::OuterCall::encloses(&call) || gpu::is_background_thread()) return function_;
  dispatch::expect_summary();
  if (row_ == nullptr) {
    places_ = dispatch::argument_places(routine_, cblas_);
    row_ = dispatch::tally_row(routine_);
  }
  // The lower half is enough at either width.
  const auto integer_at = [&](std::size_t position) {
    const std::uintptr_t word = frame.word_at(Frame::place_of(position));
    auto value = static_cast<std::int32_t>(word);
    if (!cblas_ && word != 0) std::memcpy(&value, std::bit_cast<const void*>(word), sizeof value);
    return value;
  };
  const dispatch::ArgumentPlaces places = places_;
  dispatch::Sizes sizes{-1, -1, -1};
  for (std::size_t i = 0; i < places.sizes; ++i) sizes.at(i) = integer_at(places.first_size + i);
  const bool is_query = places.lwork != 0 && integer_at(places.lwork) < 0;

  call.begin(is_query ? nullptr : row_.load(), sizes);
  hoist_forward(&frame, function_);
  call.end();
  return reinterpret_cast<void*>(&hoist_return_forwarded);
}

extern "C" void* hoist_enter_meter(Frame* frame, std::uint32_t number) { return meters[number].enter(*frame); }

}  // namespace hoist::abi
