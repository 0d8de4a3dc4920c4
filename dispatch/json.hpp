// nlohmann/json, made safe for a host that refuses memory.
//
// Its destructor allocates a vector of values, and a failure there would end the application. So all such vectors
// come from a JsonMemory, which is had beforehand and must outlive the thread's values.
#pragma once

#define JSON_NO_IO
#define NLOHMANN_JSON_NAMESPACE_NO_VERSION 1  // which keeps these values apart from those of the rest of the program

#include <array>
#include <memory>
#include <memory_resource>
#include <nlohmann/json_fwd.hpp>

namespace hoist::dispatch {

class JsonMemory {
 public:
  JsonMemory() { current = &resource_; }

  static inline thread_local std::pmr::memory_resource* current = nullptr;

 private:
  using Room = std::array<std::byte, 1 << 20>;  // many times what the largest record takes

  const std::unique_ptr<Room> room_ = std::make_unique_for_overwrite<Room>();
  std::pmr::monotonic_buffer_resource resource_{room_->data(), room_->size()};
};

}  // namespace hoist::dispatch

template <>
struct std::allocator<nlohmann::json> {
  using value_type = nlohmann::json;

  static value_type* allocate(std::size_t count);
  static void deallocate(value_type*, std::size_t) {}
  bool operator==(const allocator&) const = default;
};

#include <nlohmann/json.hpp>

inline nlohmann::json* std::allocator<nlohmann::json>::allocate(std::size_t count) {
  return std::pmr::polymorphic_allocator<value_type>(hoist::dispatch::JsonMemory::current).allocate(count);
}
