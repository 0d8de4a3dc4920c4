// The thread pools of OpenBLAS and OpenMP. After each piece of work their threads spin, for up to 0.2 s, on the cores
// that transfers need. The only way to stop that is to give them work, after which they spin again.
#pragma once

#include <functional>
#include <list>
#include <map>
#include <mutex>
#include <optional>

#include "base/clock.hpp"
#include "fallback/library.hpp"

namespace hoist::fallback {

// Any thread may call.
class ThreadPools {
  struct Pool;

 public:
  // The pools that were spinning. They stay loaded while this lives.
  class Spinners {
   public:
    explicit operator bool() const { return !pools_.empty(); }
    // Runs `body` on this thread and `guest` on each of theirs, and returns when all have. Neither may throw.
    void borrow(const std::function<void()>& body, const std::function<void()>& guest) { borrow(0, body, guest); }

   private:
    friend class ThreadPools;
    struct Borrowed {
      Pool* pool;
      Handle handle;
      void* fork_join;
      std::vector<pid_t> workers;  // has room for all
      void* release = nullptr;
    };
    void borrow(std::size_t first, const std::function<void()>& body, const std::function<void()>& guest);

    std::unique_lock<std::mutex> lock_;
    const std::vector<pid_t>* threads_ = nullptr;
    std::vector<Borrowed> pools_;
  };

  // These are for use during a call of `callee`, and take the loader's lock. The first learns which threads are its
  // own. That sets them spinning, as the call itself would.
  void meet(const Library& callee);
  Spinners find_spinners(const Library& callee);

 private:
  struct Pool {
    std::string file;
    const Library* openblas;     // null for OpenMP
    pid_t master = 0;            // OpenMP has a pool for each thread that begins parallel regions
    bool is_absent = false;      // that thread turned out to have none
    std::vector<pid_t> workers;  // known once it has been borrowed
    Stopwatch since_borrowed;
    Stopwatch since_used;  // by the program, for certain
    double credit = 0;     // the seconds after that for which it may be borrowed

    bool is_in_use();
  };

  Spinners lock_and_update();
  Pool* pool_at(const void* function, const Library* openblas);
  Pool* pool_of(const Library& callee);
  int count_running_strangers();
  static std::optional<Spinners::Borrowed> open(Pool& pool);

  std::atomic<const Library*> last_met_ = nullptr;
  std::mutex mutex_;  // only ever tried, for what follows
  std::list<Pool> pools_;
  std::map<const Library*, Pool*> openblas_pools_;
  std::map<const Library*, Pool*> openmp_pools_;
  std::size_t thread_count_ = 0;
  std::vector<pid_t> threads_;
};

}  // namespace hoist::fallback
