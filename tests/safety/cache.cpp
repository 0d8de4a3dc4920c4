// The cache spares later runs the compiler, and no state of it gives a wrong answer or a stranger's code.
#include <algorithm>
#include <filesystem>
#include <thread>

#include "dispatch/cache/store.hpp"
#include "dispatch/json.hpp"
#include "dispatch/startup/helper_process.hpp"
#include "dispatch/startup/process.hpp"
#include "tests/safety/programs.hpp"
#include "tests/safety/rig.hpp"

namespace hoist::test {
namespace {

namespace fs = std::filesystem;

// Runs a call on the device, and says whether the helper had to step in.
bool needs_helper(const Rig& rig, const Words& settings = {}, const std::string& warning = {}) {
  expect_reasons(rig.force({"dgemm:30"}, "", settings), "large", warning);
  return contains(rig.trace(), "helper");
}

TEST(only_the_first_run_compiles_and_never_in_the_application) {
  const Rig rig;
  expect_reasons(rig.force({"dgemm:30"}), "large");
  const std::string steps = rig.trace();
  CHECK(contains(steps, "helper compiler") && !contains(steps, "application compiler"), "%s", steps.c_str());
  CHECK(!needs_helper(rig), "the second run started the helper");
  CHECK(needs_helper(rig, {"HOIST_KERNELS=portable"}), "portable kernels have no records of their own");
}

TEST(damaged_files_are_made_again) {
  const Rig rig;
  needs_helper(rig);
  for (const char* kind : {"devices-", "product.json", ".bin"}) {
    for (const bool truncated : {true, false}) {
      for (const std::string& path : rig.files(kind)) {
        std::string content = read_file(path);
        content[content.size() / 3] ^= 1;
        write_file(path, truncated ? content.substr(0, content.size() / 2) : content);
      }
      CHECK(needs_helper(rig) && !needs_helper(rig), "damage to %s was not repaired", kind);
    }
  }
}

TEST(a_record_of_another_version_is_not_used) {
  const Rig rig;
  needs_helper(rig);
  const std::string own = rig.files("product.json").at(0);
  const std::string other = rig.cache() + "/0123456789abcdef-auto-d-product.json";
  fs::rename(own, other);
  CHECK(needs_helper(rig), "another version's self-test was used");
  fs::rename(rig.files("devices-").at(0), own);  // whole, but something else
  CHECK(needs_helper(rig), "a file was used under another name");
  CHECK(!dispatch::decode<dispatch::SelfTestResult>(R"({"failure": 3})"), "another layout was accepted");
}

TEST(a_cache_that_cannot_be_written_moves_to_a_private_folder) {
  const Rig rig;
  const std::string spare = scratch_folder();
  const Words settings{"XDG_CACHE_HOME=/proc/self/unwritable", "TMPDIR=" + spare};
  CHECK(needs_helper(rig, settings) && !needs_helper(rig, settings), "nothing was kept");
  CHECK(fs::directory_iterator(spare)->status().permissions() == fs::perms::owner_all, "the folder is not private");
  CHECK(needs_helper(rig, {"XDG_CACHE_HOME", "HOME", "TMPDIR=" + spare}), "with no home, another cache was used");
}

TEST(a_full_disk_leaves_calls_to_the_cpu_until_there_is_room) {
  const Rig rig;
  expect_reasons(rig.force({"dgemm:30", "sgemm:30"}, "full-disk"), "failed failed", "No space left on device");
  CHECK(rig.files(".new").empty() && needs_helper(rig), "a draft was left behind");
  expect_reasons(rig.force({"dgemm:30"}, "full-disk"), "large");  // a complete cache is only read
}

TEST(what_another_user_can_write_is_not_trusted) {
  const Rig rig;
  needs_helper(rig);
  for (const std::string& path : rig.files(".bin"))
    fs::permissions(path, fs::perms::group_write, fs::perm_options::add);
  CHECK(needs_helper(rig), "a binary that others can write was loaded");
  fs::permissions(rig.cache(), fs::perms::all);
  CHECK(needs_helper(rig, {}, "another user can write to it"), "a folder that others can write was used");
}

TEST(sixteen_processes_share_one_compilation) {
  const Rig rig;
  std::vector<Outcome> outcomes(16);
  const Words settings = rig.environment({"HOIST_THRESHOLD=0"});
  {
    std::vector<std::jthread> runs;
    runs.reserve(outcomes.size());
    for (Outcome& outcome : outcomes) runs.emplace_back([&] { outcome = run_child("calls", {"dgemm:30"}, settings); });
  }
  for (const Outcome& outcome : outcomes) expect_reasons(expect_success(outcome), "large");
  const auto compilations = std::ranges::count(split_lines(rig.trace()), "helper compiler");
  const auto is_binary = [](const std::string& path) { return !contains(path, "/lock-"); };
  CHECK(compilations == std::ranges::count_if(rig.files(".bin"), is_binary), "%td compilations", compilations);
}

TEST(a_missing_helper_is_reported) {
  const std::string folder = scratch_folder();
  fs::create_directories(folder + "/test-bin");
  fs::create_directories(folder + "/lib");
  fs::copy(own_program(), folder + "/test-bin/program");
  fs::copy(tree_file("lib/libhoist.so"), folder + "/lib/libhoist.so");
  const Command command{{folder + "/test-bin/program", "--child", "calls", "dgemm:30"}, Rig().environment(forced())};
  expect_reasons(expect_success(run(command)), "failed", "hoist-helper: No such file");
}

CHILD(examine) {
  dispatch::Request request = dispatch::current_request(fallback::Library::openblas(false));
  request.family.id = dispatch::FamilyId(std::stoi(arguments[0]));
  dispatch::HelperProcess helper(tree_file("lib"), request, dispatch::environment());
  CHECK(helper.wait(300, true) && !helper.answer().failure, "%s", helper.answer().failure.cause.c_str());
}

TEST(the_self_tests_cover_every_program) {
  const Rig rig(Rig::warm);
  std::vector<gpu::ProgramName> tested;
  for (const dispatch::Family& family : dispatch::families) {
    const dispatch::TypedFamily typed{hoist::Precision::d, family.id};
    expect_success(run_child("examine", {text("%d", static_cast<int>(family.id))}, rig.environment({})));
    for (const std::string& path : rig.files("auto-" + typed.name() + ".json")) {
      const auto result = dispatch::decode<dispatch::SelfTestResult>(split_lines(read_file(path)).at(0)).value();
      tested.insert(tested.end(), result.programs.begin(), result.programs.end());
    }
  }
  expect_every_portable_program(tested);
}

}  // namespace
}  // namespace hoist::test
