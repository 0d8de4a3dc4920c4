#include "kernels/sources.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

namespace hoist::kernels {
namespace {

struct File {
  std::string_view name;
  std::string_view text;
};

constexpr File files[] = {
#include "embedded.inc"
};

void expand(std::string_view name, std::set<std::string_view>& included, std::string& source) {
  const File* file = std::ranges::find(files, name, &File::name);
  if (file == std::end(files)) throw std::out_of_range("no kernel file " + std::string(name));
  if (!included.insert(file->name).second) return;
  constexpr std::string_view directive = "\n#include \"";
  std::string_view rest = file->text;
  for (std::size_t at = 0; (at = rest.find(directive)) != std::string_view::npos;) {
    source += rest.substr(0, at + 1);
    rest.remove_prefix(at + directive.size());
    expand(rest.substr(0, rest.find('"')), included, source);
    rest.remove_prefix(rest.find('"') + 1);
  }
  source += rest;
}

}  // namespace

std::vector<std::string_view> program_names() {
  std::vector<std::string_view> names;
  for (const File& file : files) {
    const std::string directive = "#include \"" + std::string(file.name);
    const auto includes_it = [&](const File& other) { return other.text.contains(directive); };
    if (std::ranges::none_of(files, includes_it)) names.push_back(file.name.substr(0, file.name.find('.')));
  }
  return names;
}

std::string program_source(std::string_view name) {
  std::set<std::string_view> included;
  std::string source;
  expand(std::string(name) + ".cl", included, source);
  return source;
}

}  // namespace hoist::kernels
