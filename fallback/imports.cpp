#include "fallback/imports.hpp"

#include <dlfcn.h>
#include <link.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstring>
#include <span>

namespace hoist {

void redirect_import(void* handle, const char* name, void* target) {
  link_map* library = nullptr;
  if (dlinfo(handle, RTLD_DI_LINKMAP, &library) != 0) return;
  std::array<Elf64_Addr, DT_NUM> dynamic{};  // the loader has made the addresses absolute
  for (const Elf64_Dyn* entry = library->l_ld; entry->d_tag != DT_NULL; ++entry) {
    if (entry->d_tag < DT_NUM) dynamic.at(entry->d_tag) = entry->d_un.d_val;
    const bool bound_at_once = entry->d_tag == DT_BIND_NOW ||
                               (entry->d_tag == DT_FLAGS && (entry->d_un.d_val & DF_BIND_NOW) != 0) ||
                               (entry->d_tag == DT_FLAGS_1 && (entry->d_un.d_val & DF_1_NOW) != 0);
    if (bound_at_once) return;
  }
  const auto* symbols = std::bit_cast<const Elf64_Sym*>(dynamic[DT_SYMTAB]);
  const auto* names = std::bit_cast<const char*>(dynamic[DT_STRTAB]);
  for (const Elf64_Rela& import :
       std::span(std::bit_cast<const Elf64_Rela*>(dynamic[DT_JMPREL]), dynamic[DT_PLTRELSZ] / sizeof(Elf64_Rela))) {
    if (std::strcmp(names + symbols[ELF64_R_SYM(import.r_info)].st_name, name) == 0) {
      return std::atomic_ref(*std::bit_cast<void**>(library->l_addr + import.r_offset)).store(target);
    }
  }
}

}  // namespace hoist
