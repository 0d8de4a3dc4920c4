#include "fallback/imports.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <climits>
#include <cstring>

#include "base/processor.hpp"

namespace hoist::fallback {

const Elf64_Phdr* Importer::segment(Elf64_Word type) const {
  const std::span segments(info_.dlpi_phdr, info_.dlpi_phnum);
  const auto found = std::ranges::find(segments, type, &Elf64_Phdr::p_type);
  return found != segments.end() ? &*found : nullptr;
}

bool Importer::is_in_data(Elf64_Addr offset) const {
  return std::ranges::any_of(std::span(info_.dlpi_phdr, info_.dlpi_phnum), [&](const Elf64_Phdr& each) {
    return each.p_type == PT_LOAD && (each.p_flags & PF_W) != 0 && offset - each.p_vaddr < each.p_memsz;
  });
}

template <class Visit>
void Importer::for_each_slot(Visit visit) const {
  const Elf64_Phdr* dynamic = segment(PT_DYNAMIC);
  if (dynamic == nullptr) return;
  const auto* section = std::bit_cast<const Elf64_Dyn*>(info_.dlpi_addr + dynamic->p_vaddr);
  const auto table = [&](Elf64_Sxword start, Elf64_Sxword bytes) {
    return std::span(std::bit_cast<const Elf64_Rela*>(dynamic_address(section, info_.dlpi_addr, start)),
                     dynamic_value(section, bytes) / sizeof(Elf64_Rela));
  };
  const auto* symbols = std::bit_cast<const Elf64_Sym*>(dynamic_address(section, info_.dlpi_addr, DT_SYMTAB));
  const auto* strings = std::bit_cast<const char*>(dynamic_address(section, info_.dlpi_addr, DT_STRTAB));
  const std::size_t nameless = dynamic_value(section, DT_RELACOUNT);  // these come first, and are most of them
  for (const std::span relocations : {table(DT_JMPREL, DT_PLTRELSZ), table(DT_RELA, DT_RELASZ).subspan(nameless)}) {
    for (const Elf64_Rela& relocation : relocations) {
      if (!std::ranges::contains(address_relocations, ELF64_R_TYPE(relocation.r_info))) continue;
      if (relocation.r_offset % sizeof(void*) != 0) continue;
      auto* slot = std::bit_cast<void**>(info_.dlpi_addr + relocation.r_offset);
      void* address = std::atomic_ref(*slot).load(std::memory_order_relaxed);
      if (code_.holds(std::bit_cast<std::uintptr_t>(address)) && is_in_data(relocation.r_offset))
        visit(slot, address, strings + symbols[ELF64_R_SYM(relocation.r_info)].st_name);
    }
  }
}

std::optional<Importer> Importer::find(CodeRange code, std::size_t& place, const link_map* only) {
  for (;;) {
    std::optional<Importer> found;
    std::array<char, PATH_MAX> file{};
    std::size_t position = 0;
    for_each_object([&](const dl_phdr_info& info) {
      if (position++ < place || (only != nullptr && info.dlpi_addr != only->l_addr)) return false;
      Importer candidate(code, info);
      bool imports = false;
      candidate.for_each_slot([&](void**, void*, const char*) { imports = true; });
      if (!imports) return false;
      std::strncpy(file.data(), info.dlpi_name, file.size() - 1);
      found = std::move(candidate);
      return true;
    });
    place = position;
    if (!found) return std::nullopt;
    found->handle_ = Handle(file.data());
    // It may have been unloaded meanwhile.
    if (!found->handle_ || found->handle_.map()->l_addr != found->info_.dlpi_addr) continue;
    found->object_ = object_at(found->handle_.map()->l_ld);
    return found;
  }
}

std::optional<Importer> Importer::next(CodeRange code, std::size_t& place) { return find(code, place, nullptr); }

std::optional<Importer> Importer::of(CodeRange code, const LoadedObject& object) {
  std::size_t place = 0;
  return object ? find(code, place, object.map) : std::nullopt;
}

void Importer::redirect(void* (*choose)(void*, const char*, void*), void* state) const {
  std::array<Change, 256> changes;  // written together, since opening the pages takes two system calls
  std::size_t count = 0;
  for_each_slot([&](void** slot, void* address, const char* name) {
    if (void* target = choose(address, name, state)) changes.at(count++) = {slot, address, target};
    if (count < changes.size()) return;
    write(changes);
    count = 0;
  });
  write({changes.data(), count});
}

// The loader has made the whole pages of the RELRO segment read-only. If they cannot be opened their slots stay as they
// are, which only costs time.
void Importer::write(std::span<const Change> changes) const {
  const Elf64_Phdr* relro = segment(PT_GNU_RELRO);
  const auto page_of = [&](Elf64_Addr offset) { return (info_.dlpi_addr + offset) & -std::uintptr_t(getpagesize()); };
  const CodeRange sealed =
      relro != nullptr ? CodeRange{page_of(relro->p_vaddr), page_of(relro->p_vaddr + relro->p_memsz)} : CodeRange{};
  const auto is_sealed = [&](const Change& change) { return sealed.holds(std::bit_cast<std::uintptr_t>(change.slot)); };
  const auto protect = [&](int access) {
    return mprotect(std::bit_cast<void*>(sealed.begin), sealed.end - sealed.begin, access) == 0;
  };
  // Under the lock of the loader's list, so that no other thread closes the pages meanwhile.
  for_each_object([&](const dl_phdr_info&) {
    const bool opened = std::ranges::any_of(changes, is_sealed) && protect(PROT_READ | PROT_WRITE);
    for (Change change : changes) {
      if (opened || !is_sealed(change)) std::atomic_ref(*change.slot).compare_exchange_strong(change.from, change.to);
    }
    if (opened) protect(PROT_READ);
    return true;
  });
}

}  // namespace hoist::fallback
