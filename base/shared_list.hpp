#pragma once

#include <atomic>
#include <new>

namespace hoist {

// A list that only grows and is never destroyed. It takes no lock, so it may be used within the dynamic loader, which
// holds one, and in a child that was forked at any moment.
template <class Value>
class SharedList {
 public:
  // The newest value that passes the test, or null.
  template <class Test>
  Value* find(Test test) const {
    return find_from(head_.load(std::memory_order_acquire), test);
  }

  // The same, but adds Value{parts...} if there is none. Null if the host is out of memory.
  template <class Test, class... Parts>
  Value* find_or_add(Test test, const Parts&... parts) {
    Node* added = nullptr;
    for (Node* head = head_;;) {
      if (Value* found = find_from(head, test)) return delete added, found;
      if (added == nullptr) added = new (std::nothrow) Node{Value{parts...}};
      if (added == nullptr) return nullptr;
      added->next = head;
      if (head_.compare_exchange_strong(head, added)) return &added->value;
    }
  }

 private:
  struct Node {
    Value value;
    Node* next = nullptr;
  };

  template <class Test>
  static Value* find_from(Node* node, Test test) {
    while (node != nullptr && !test(node->value)) node = node->next;
    return node != nullptr ? &node->value : nullptr;
  }

  std::atomic<Node*> head_ = nullptr;
};

}  // namespace hoist
