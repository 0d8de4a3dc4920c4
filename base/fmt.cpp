// fmt's implementation, compiled once. Its shared library would bring a C++ runtime into the application, and its
// header-only form doubles the time of every file that formats.
#include <fmt/format-inl.h>

// What formatters in other files need of it.
namespace fmt::detail {

template locale_ref::locale_ref(const std::locale&);
template std::locale locale_ref::get<std::locale>() const;
template char decimal_point_impl<char>(locale_ref);
template thousands_sep_result<char> thousands_sep_impl<char>(locale_ref);
template dragonbox::decimal_fp<double> dragonbox::to_decimal(double) noexcept;

}  // namespace fmt::detail
