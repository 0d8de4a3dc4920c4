#include "base/text.hpp"

#include <algorithm>
#include <bit>
#include <cctype>

namespace hoist {

std::vector<std::string> split(std::string_view text, std::string_view separators) {
  std::vector<std::string> pieces;
  for (std::size_t start = 0; !text.empty() && start <= text.size();) {
    const std::size_t end = std::min(text.find_first_of(separators, start), text.size());
    pieces.emplace_back(text.substr(start, end - start));
    start = end + 1;
  }
  return pieces;
}

std::string upper_case(std::string text) {
  for (char& letter : text) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));
  return text;
}

std::string printable(std::string_view text) {
  const auto leading_ones = [](char byte) { return std::countl_one(static_cast<unsigned char>(byte)); };
  std::string result;
  while (!text.empty()) {
    const std::size_t length = leading_ones(text[0]);
    const std::string_view character = text.substr(0, std::max<std::size_t>(length, 1));
    const bool valid =
        length == 0 ? std::iscntrl(text[0]) == 0
                    : length >= 2 && length <= 4 && character.size() == length &&
                          std::ranges::all_of(character.substr(1), [&](char byte) { return leading_ones(byte) == 1; });
    result += valid ? character : "?";
    text.remove_prefix(valid ? character.size() : 1);
  }
  return result;
}

}  // namespace hoist
