// The table through which a shared library calls exported functions, its own among them.
#pragma once

namespace hoist {

// Makes the library with this handle call `name` at `target`, unless it never calls it or its table is read-only.
void redirect_import(void* handle, const char* name, void* target);

}  // namespace hoist
