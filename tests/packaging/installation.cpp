#include "tests/packaging/installation.hpp"

namespace hoist::test {

std::string source_file(const std::string& path) { return HOIST_SOURCE_DIRECTORY "/" + path; }

const std::string& installed_prefix() {
  static const std::string prefix = [] {
    std::string moved = scratch_folder() + "/moved";
    expect_success(shell(R"(cmake --install "$1" --prefix first; mv first "$2")", {tree_file(""), moved}));
    return moved;
  }();
  return prefix;
}

Words using_prefix(const std::string& prefix) {
  return forced({"PATH=" + prefix + "/bin:/usr/bin:" + std::getenv("PATH"), "LIBRARY_PATH=" + prefix + "/lib",
                 "LD_LIBRARY_PATH=" + prefix + "/lib", "PKG_CONFIG_PATH=" + prefix + "/lib/pkgconfig"});
}

Words manual_blocks(const std::string& page, const std::string& language) {
  Words blocks;
  bool inside = false;
  for (std::string line : split_lines(read_file(source_file("docs/" + page)))) {
    if (line.starts_with("```")) {
      inside = line == "```" + language;
      if (inside) blocks.emplace_back();
    } else if (inside) {
      for (const auto& [large, small] : {std::pair<std::string, std::string>{"8000", "200"}, {"1024", "48"}}) {
        if (contains(line, large)) line.replace(line.find(large), large.size(), small);
      }
      blocks.back() += line + '\n';
    }
  }
  CHECK(!blocks.empty(), "%s has no %s block", page.c_str(), language.c_str());
  return blocks;
}

}  // namespace hoist::test
