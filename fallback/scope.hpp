// Where the loader would have found a name for a program or library, had Hoist not come first.
#pragma once

#include "fallback/loaded_objects.hpp"

namespace hoist::fallback {

class Scope {
 public:
  explicit Scope(const link_map* importer) : importer_(importer) {}

  // Null if only Hoist has it.
  void* find(const char* name);

 private:
  bool precedes_importer(const link_map* object);
  const Handle& plug_in();

  const link_map* importer_;
  const link_map* known_to_precede_ = nullptr;
  bool sought_plug_in_ = false;
  Handle plug_in_;
};

}  // namespace hoist::fallback
