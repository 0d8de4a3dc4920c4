#include "cli/bench/contender.hpp"

#include <algorithm>
#include <cstdlib>
#include <fstream>

#include "base/text.hpp"

namespace hoist::cli {
namespace {

std::string file_name(const std::string& path) { return path.substr(path.rfind('/') + 1); }

Library find_library(const std::string& text) {
  const std::string name = lower_case(text);
  if (name == "openblas") return Library::openblas();
  if (name == "nvblas") {
    const char* home = std::getenv("CUDA_HOME");
    return {{"libnvblas.so", std::string(home != nullptr ? home : "/usr/local/cuda") + "/lib64/libnvblas.so"}};
  }
  if (text.contains('/')) return {{text}};
  const std::string full_name = "lib" + text + ".so";
  if (!text.contains(".so")) return {{full_name, full_name + ".3", library_path(full_name)}};
  return {{std::ifstream(text) ? "./" + text : text, library_path(text)}};
}

}  // namespace

bool is_nvblas(const std::string& text) {
  return lower_case(text) == "nvblas" || file_name(text).starts_with("libnvblas.so");
}

Contender::Contender(std::string name, const Library& library, const Method& method) : name_(std::move(name)) {
  runners_.emplace_back(library, method);
  if (library.is_hoist) unlogged_.emplace(Library{library.files, library.environment}, method);
}

Contender::Contender(const std::string& text, const Method& method, const std::vector<Index>& nvblas_tiles)
    : name_(printable(file_name(text))) {
  Library library = find_library(text);
  if (is_nvblas(text)) tiles_ = nvblas_tiles;
  std::ranges::sort(tiles_);
  for (const Index tile : tiles_) {
    if (tile > 0) {
      const std::string path = folder_.path() + "/nvblas-" + std::to_string(tile);
      std::ofstream(path + ".conf") << "NVBLAS_LOGFILE " << path << ".log\nNVBLAS_CPU_BLAS_LIB "
                                    << Library::openblas().files[0] << "\nNVBLAS_GPU_LIST ALL0\nNVBLAS_TILE_DIM "
                                    << tile << "\nNVBLAS_AUTOPIN_MEM_ENABLED\n";
      library.environment["NVBLAS_CONFIG_FILE"] = path + ".conf";
    }
    runners_.emplace_back(library, method);
  }
}

// Tiles beyond the first that holds the whole call would only repeat it.
std::size_t Contender::largest_useful(const Case& call) const {
  return std::lower_bound(tiles_.begin(), tiles_.end() - 1, std::ranges::max(call.sizes())) - tiles_.begin();
}

Row Contender::run(const Case& call) {
  constexpr double clearly_slower = 1.3;  // Past the best tile, smaller ones only move more data.
  std::size_t index = largest_useful(call);
  Row best{call, name_, runners_[index].run(call), tiles_[index]};
  while (index-- > 0 && best.outcome.state != Outcome::missing) {
    const Outcome outcome = runners_[index].run(call);
    if (outcome.is_wrong()) continue;
    if (best.outcome.is_wrong() || outcome.seconds < best.outcome.seconds) best = {call, name_, outcome, tiles_[index]};
    if (outcome.seconds > clearly_slower * best.outcome.seconds) break;
  }
  return best;
}

Outcome Contender::run_again(const Row& row) {
  return (unlogged_ ? *unlogged_ : runners_[std::ranges::find(tiles_, row.tile) - tiles_.begin()]).run(row.call);
}

}  // namespace hoist::cli
