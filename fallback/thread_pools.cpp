#include "fallback/thread_pools.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/threads.hpp"

namespace hoist::fallback {
namespace {

constexpr const char* openblas_fork_join = "gotoblas_pthread";  // the wheels leave this name plain
constexpr const char* openmp_fork_join = "GOMP_parallel";       // LLVM's and Intel's runtimes have it too
constexpr double longest_spin = 0.25;

template <class... Arguments>
int call(void* function, Arguments... arguments) {
  return reinterpret_cast<int (*)(Arguments...)>(function)(arguments...);
}

// 0 within a parallel region, whose other threads are at work.
int openmp_team_size(const Handle& runtime) {
  void* level = runtime.find("omp_get_level");
  void* size = runtime.find("omp_get_max_threads");
  return level != nullptr && size != nullptr && call(level) == 0 ? call(size) : 0;
}

}  // namespace

ThreadPools::Pool* ThreadPools::pool_at(const void* function, const Library* openblas) {
  if (function == nullptr) return nullptr;
  const std::string file = object_at(function).file();
  const auto known = std::ranges::find(pools_, file, &Pool::file);
  if (known != pools_.end()) return &*known;
  return &*pools_.insert(openblas != nullptr ? pools_.end() : pools_.begin(), {file, openblas});
}

ThreadPools::Spinners ThreadPools::lock_and_update() {
  Spinners none;
  none.lock_ = std::unique_lock(mutex_, std::try_to_lock);
  if (!none.lock_) return none;
  none.threads_ = &threads_;
  for (const Library* library : Library::known()) {
    if (openblas_pools_.contains(library) || !library->is_loaded()) continue;
    const Handle handle(library->file().c_str());
    openblas_pools_[library] =
        handle && library->has_own_pool() ? pool_at(handle.find(openblas_fork_join), library) : nullptr;
  }
  return none;
}

// An OpenMP runtime in the global scope, such as the program's or MKL's, takes the place of the library's own.
ThreadPools::Pool* ThreadPools::pool_of(const Library& callee) {
  if (!openmp_pools_.contains(&callee)) {
    void* global = find_next(openmp_fork_join);
    openmp_pools_[&callee] =
        pool_at(global != nullptr ? global : Handle(callee.file().c_str()).find(openmp_fork_join), nullptr);
  }
  Pool* openblas = openblas_pools_[&callee];
  return openblas != nullptr ? openblas : callee.threads() > 1 ? openmp_pools_[&callee] : nullptr;
}

std::optional<ThreadPools::Spinners::Borrowed> ThreadPools::open(Pool& pool) {
  Handle handle(pool.file.c_str());
  void* fork_join = handle.find(pool.openblas != nullptr ? openblas_fork_join : openmp_fork_join);
  if (fork_join == nullptr || (pool.openblas != nullptr && !pool.openblas->is_loaded())) return std::nullopt;
  const int size = pool.openblas != nullptr ? pool.openblas->threads() : openmp_team_size(handle);
  if (size < 2) return std::nullopt;
  void* release = pool.openblas != nullptr ? nullptr : handle.find("omp_pause_resource_all");
  return Spinners::Borrowed{&pool, std::move(handle), fork_join, std::vector<pid_t>(size), release};
}

void ThreadPools::meet(const Library& callee) {
  if (last_met_.exchange(&callee) == &callee) return;
  Spinners own = lock_and_update();
  Pool* pool = own.lock_ ? pool_of(callee) : nullptr;
  if (pool == nullptr || pool->openblas == nullptr || !pool->workers.empty()) return;
  if (auto opened = open(*pool)) own.pools_.push_back(std::move(*opened));
  own.borrow([] {}, [] {});
}

// The program's other threads that are known to be in no pool.
int ThreadPools::count_running_strangers() {
  if (const std::size_t count = count_threads(); count != thread_count_) {
    threads_ = list_programs_threads();
    thread_count_ = count;
  }
  std::vector<pid_t> strangers = threads_;
  std::erase(strangers, gettid());
  for (const Pool& pool : pools_) {
    for (const pid_t worker : pool.workers) std::erase(strangers, worker);
  }
  const std::optional<int> running = count_running(strangers);
  if (!running) thread_count_ = 0;
  return running.value_or(0);
}

// Whether a spinning pool would spin without Hoist too. It may only be doing so because it was borrowed, and would then
// never get to sleep. So it is left alone now and then, and less often each time that it is found to spin on.
bool ThreadPools::Pool::is_in_use() {
  if (credit == 0 || since_borrowed.seconds() > longest_spin) {
    const bool has_spun_on = since_borrowed.seconds() < 2 * longest_spin;
    credit = std::clamp(has_spun_on ? 2 * credit : 0, longest_spin / 2, 4.0);
    since_used = {};
  }
  return since_used.seconds() < credit;
}

ThreadPools::Spinners ThreadPools::find_spinners(const Library& callee) {
  Spinners found = lock_and_update();
  if (!found.lock_) return found;
  const Pool* own = pool_of(callee);
  for (Pool& pool : pools_) {
    if (pool.openblas == nullptr && pool.master != gettid()) pool = {pool.file, nullptr, gettid()};
  }
  int strangers = count_running_strangers();
  for (Pool& pool : pools_) {
    const std::optional<int> running = count_running(pool.workers);
    if (!running) pool.workers.clear();  // OpenBLAS replaces its threads after a fork
    const bool is_known = !pool.workers.empty();
    if (pool.is_absent || (is_known ? *running : strangers) == 0) continue;
    auto opened = open(pool);
    if (!opened || (!is_known && 2 * strangers < std::ssize(opened->workers))) continue;
    // Without Hoist this very call would have set the callee's own pool spinning.
    if (&pool != own && !pool.is_in_use()) continue;
    if (!is_known) strangers = 0;  // one guess at a time, since a wrong one wakes a pool
    found.pools_.push_back(std::move(*opened));
  }
  return found;
}

void ThreadPools::Spinners::borrow(std::size_t first, const std::function<void()>& body,
                                   const std::function<void()>& guest) {
  if (first == pools_.size()) return body();
  auto& [pool, handle, fork_join, workers, release] = pools_[first];
  const pid_t master = gettid();
  std::atomic<std::size_t> arrived = 0;
  std::atomic<std::size_t> returned = 0;
  auto each = [&, &ids = workers] {
    const pid_t self = gettid();
    if (self == master) return borrow(first + 1, body, guest);
    if (const std::size_t place = arrived++; place < ids.size()) ids[place] = self;
    guest();
    ++returned;
  };
  // Through atomic variables there and back, since ThreadSanitizer cannot see the library's own synchronisation.
  std::atomic<decltype(each)*> shared;
  shared = &each;
  void (*enter)(void*) = [](void* closure) { (*static_cast<decltype(shared)*>(closure)->load())(); };
  if (pool->openblas != nullptr) {
    call(fork_join, static_cast<int>(workers.size()), enter, static_cast<void*>(&shared), 0);
  } else {
    call(fork_join, enter, static_cast<void*>(&shared), 0, 0);
  }
  workers.resize(std::min(returned.load(), workers.size()));

  // The running threads were not OpenMP's. The pool that this has made must go, or a forked child would wait for it.
  const auto is_old = [&](pid_t worker) { return std::ranges::contains(*threads_, worker); };
  pool->is_absent = pool->openblas == nullptr && std::ranges::none_of(workers, is_old);
  constexpr int soft_pause = 1;
  if (pool->is_absent && release != nullptr) call(release, soft_pause);
  pool->workers = std::move(workers);
  pool->since_borrowed = {};
}

}  // namespace hoist::fallback
