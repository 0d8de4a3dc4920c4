// A forwarded call reaches the library that its caller would have reached without Hoist.
#include <dlfcn.h>
#include <unistd.h>

#include <barrier>
#include <filesystem>
#include <thread>

#include "tests/binding/plug_in.hpp"
#include "tests/faults/interposer.hpp"
#include "tests/safety/rig.hpp"

namespace hoist::test {
namespace {

TEST(a_program_keeps_the_blas_that_it_is_linked_with) {
  for (const char* setting : {"HOIST_DEVICE=auto", "HOIST_DEVICE=none", "LD_BIND_NOW=1"}) {
    const Outcome outcome = expect_success(run({{test_file("linked_program")}, preloaded({setting})}));
    CHECK(outcome.out == "4+7i 3\n" && outcome.err.empty(), "%s", outcome.describe().c_str());
  }
}

// Two are loaded before the first call of either, and a third after that.
CHILD(uses_three_plug_ins) {
  const std::string& mode = arguments[0];
  const std::string& way = arguments[1];
  const PlugIn first(arguments[2], mode);
  const PlugIn second(arguments[3], mode);
  second.expect_own_blas(way);
  first.expect_own_blas(way);
  const PlugIn third(arguments[4], mode);
  for (int round = 0; round < 100; ++round) {
    for (const PlugIn* plug_in : {&third, &first, &second}) plug_in->expect_own_blas(way);
  }
  for (const PlugIn* plug_in : {&first, &second, &third}) {
    CHECK(plug_in->call("multiply", 4, 4) == 1 && plug_in->call<long>("products_on_own_blas") == 1,
          "a product went astray");
  }
}

TEST(each_plug_in_keeps_its_own_blas) {
  for (const char* mode : {"lazy", "now"}) {
    for (const char* way : {"call_directly", "jump"}) {
      for (const Words& names : {Words{"narrow", "wide", "hardened"}, Words{"hardened", "narrow", "wide"}}) {
        set_context(text("%s, %s, %s first", mode, way, names[0].c_str()));
        expect_success(run_child("uses_three_plug_ins", joined({mode, way}, names), preloaded()));
      }
    }
  }
}

CHILD(calls_through_a_copied_pointer) {
  const PlugIn copier("hardened", "now");
  for (int round = 0; round < 100; ++round) {
    const PlugIn other(round % 2 == 0 ? "narrow" : "wide", "now");
    other.expect_own_blas("jump");
    copier.expect_own_blas("call_through_pointer");
  }
}

// The others come and go, and so take each other's addresses.
TEST(a_pointer_that_was_copied_early_leads_to_the_same_blas) {
  expect_success(run_child("calls_through_a_copied_pointer", {}, preloaded()));
}

CHILD(races_for_the_first_call) {
  const PlugIn narrow("narrow", arguments[0]);
  const PlugIn wide("wide", arguments[0]);
  std::barrier start(8);
  std::vector<std::jthread> threads(8);
  for (std::size_t i = 0; i < threads.size(); ++i) {
    threads[i] = std::jthread([&, i] {
      start.arrive_and_wait();
      (i % 2 == 0 ? narrow : wide).expect_own_blas(i % 4 < 2 ? "jump" : "call_directly");
    });
  }
}

TEST(threads_that_race_for_the_first_call_keep_their_libraries) {
  for (int round = 0; round < 20; ++round) {
    expect_success(run_child("races_for_the_first_call", {round % 2 == 0 ? "lazy" : "now"}, preloaded()));
  }
}

CHILD(makes_large_calls) {
  for (const char* name : {"narrow", "wide"}) {
    const PlugIn plug_in(name, "now");
    CHECK(plug_in.call("multiply", 30, 30) == 1 && plug_in.call("factor") == 1, "the %s plug-in had a wrong answer",
          name);
    CHECK(plug_in.call<long>("products_on_own_blas") == 0, "its BLAS did the product");
  }
}

TEST(large_calls_of_either_width_reach_the_device) {
  expect_reasons(expect_success(run_child("makes_large_calls", {}, preloaded(forced()))), "large large large large");
}

CHILD(loses_the_device_in_mid_download) {
  const PlugIn plug_in(arguments[0], "now");
  plug_in.call("multiply", 9, 9);
  opencl::inject({.function = "Read"});
  plug_in.call("multiply", 3000, 1);
  opencl::inject({.function = "Read", .position = opencl::calls_counted() - 1, .error = -5, .only_in_status = true});
  CHECK(plug_in.call("multiply", 3000, 1) == 1, "the product is wrong");
  CHECK(plug_in.call<long>("products_on_own_blas") > 0, "another library finished it");
}

TEST(the_callers_library_finishes_what_the_device_leaves) {
  for (const char* name : {"narrow", "wide"}) {
    const Outcome outcome = expect_success(run_child("loses_the_device_in_mid_download", {name}, preloaded(forced())));
    expect_route(logged_calls(outcome.err).back(), "mixed");
  }
}

CHILD(multiplies_on_the_reference_blas) {
  CHECK(PlugIn("reference", "now").call("multiply", 1000, 1000) == 1, "it is wrong");
}

TEST(an_unoptimised_library_is_known_without_timings) {
  const Rig rig(Rig::warm);
  rig.pretend_slow_device();
  const Words settings = rig.environment(preloaded({"HOIST_START=early"}));
  expect_reasons(expect_success(run_child("multiplies_on_the_reference_blas", {}, settings)), "large");
}

int count_cores(pid_t thread) {
  cpu_set_t cores{};
  sched_getaffinity(thread, sizeof cores, &cores);
  return CPU_COUNT(&cores);
}

CHILD(counts_the_cores_of_its_threads) {
  const PlugIn plug_in("narrow", "now");
  plug_in.call("multiply", 30, 30);
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    const pid_t thread = std::stoi(task.path().filename());
    const int expected = thread == getpid() ? 1 : std::stoi(arguments[0]);
    CHECK(count_cores(thread) == expected, "a thread has %d cores, not %d", count_cores(thread), expected);
  }
}

// libgomp binds the main thread as it is loaded. A list of places may be all that the job was given.
TEST(hoists_threads_have_all_the_cores_when_openmp_binds_the_main_thread) {
  const std::string first_place = text("OMP_PLACES={%d}", sched_getcpu());
  for (const auto& [setting, cores] :
       {std::pair<std::string, int>{"OMP_PROC_BIND=true", count_cores(0)}, {first_place, 1}}) {
    const Words settings = joined(preloaded(forced()), {setting, "LD_PRELOAD=libhoist.so libgomp.so.1"});
    expect_reasons(expect_success(run_child("counts_the_cores_of_its_threads", {std::to_string(cores)}, settings)),
                   "large");
  }
}

TEST(a_relinked_program_sets_openblass_threads) {
  if (on_gpu()) return;  // such a machine may have no compiler
  const std::string script = R"sh(
    echo 'void openblas_set_num_threads(int); int openblas_get_num_threads(void);
          int main(void) { openblas_set_num_threads(1); return openblas_get_num_threads() != 1; }' > main.c
    cc main.c -o main -L"$1" -Wl,-rpath,"$1" -lhoist
    OPENBLAS_NUM_THREADS=2 ./main)sh";
  expect_success(shell(script, {tree_file("lib")}));
}

}  // namespace
}  // namespace hoist::test
