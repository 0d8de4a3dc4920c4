#include "dispatch/routines/signature.hpp"

#include <new>

#include "dispatch/routines/attempt.hpp"

namespace hoist::dispatch {

std::optional<double> Signature::offer(Reader& reader) const {
  try {
    return read_and_offer(reader);
  } catch (const NothingWritten&) {
    return std::nullopt;
  } catch (const std::bad_alloc&) {
    if (reader.device_worked || reader.cpu_worked) throw;  // starting afresh would give a wrong answer
    reader.reason = Reason::memory;
    return std::nullopt;
  }
}

}  // namespace hoist::dispatch
