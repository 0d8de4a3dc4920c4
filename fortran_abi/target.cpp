#include "fortran_abi/target.hpp"

#include "dispatch/log/tally.hpp"

namespace hoist::abi {

Target target_before(void* function, fallback::Spelling spelling, bool is_internal) {
  constexpr std::string_view cblas_prefix = "cblas_";
  std::string_view name = spelling.plain_name;
  const bool cblas = name.starts_with(cblas_prefix);
  if (cblas) name.remove_prefix(cblas_prefix.size());
  if (name.ends_with('_')) name.remove_suffix(1);
  Target target{function, fallback::Library::holding(function, spelling.naming)};
  if (const auto routine = dispatch::find_routine(name); routine && target.library != nullptr) {
    target.entry_point = EntryPoint::of(*routine, cblas, *target.library, function);
  }
  if (dispatch::keeps_tally() && !name.starts_with("openblas_") && !(is_internal && dispatch::is_auxiliary(name)))
    target.meter = Meter::of(name, cblas, target.address());
  return target;
}

}  // namespace hoist::abi
