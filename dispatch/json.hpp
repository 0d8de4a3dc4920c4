// The records of dispatch/cache/records.hpp, gpu::Tuning and the Summary, as one line of JSON.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace hoist::dispatch {

template <class Record>
std::string encode(const Record& record);

// Nothing for any other text.
template <class Record>
std::optional<Record> decode(std::string_view text);

}  // namespace hoist::dispatch
