#include "tools/assay/kernels/cubin.h"

#include <elf.h>

#include <algorithm>
#include <cstring>

namespace assay {
namespace {

[[noreturn]] void Damaged() { throw Refused("its device code is damaged, or not 64-bit ELF"); }

std::string_view Slice(std::string_view bytes, std::uint64_t offset, std::uint64_t size) {
  if (offset > bytes.size() || size > bytes.size() - offset) {
    Damaged();
  }
  return bytes.substr(offset, size);
}

template <class T>
T At(std::string_view bytes, std::uint64_t offset) {
  T value;
  std::memcpy(&value, Slice(bytes, offset, sizeof(T)).data(), sizeof(T));
  return value;
}

std::string_view StringAt(std::string_view table, std::uint64_t offset) {
  return Slice(table, offset, table.find('\0', offset) - offset);
}

// Linked cubins mark reserved memory with types of their own, so the name tells too.
bool HasBytes(const Elf64_Shdr& header, std::string_view name) {
  return header.sh_type != SHT_NOBITS && header.sh_type != SHT_NULL && name != ".nv.global" &&
         !name.starts_with(".nv.shared") && !name.starts_with(".nv.local") && !name.starts_with(".nv.merc") &&
         !name.starts_with(".nv_debug");
}

}  // namespace

Cubin::Cubin(std::string_view bytes) {
  const auto file = At<Elf64_Ehdr>(bytes, 0);
  if (!bytes.starts_with(ELFMAG) || file.e_ident[EI_CLASS] != ELFCLASS64) {
    Damaged();
  }
  if (file.e_shnum == 0) {
    throw NotMeasured("a cubin has more than 65,279 sections");
  }
  std::vector<Elf64_Shdr> headers(file.e_shnum);
  for (std::size_t i = 0; i < headers.size(); ++i) {
    headers[i] = At<Elf64_Shdr>(bytes, file.e_shoff + i * sizeof(Elf64_Shdr));
  }
  const auto content = [&](std::size_t index) {
    if (index >= headers.size()) {
      Damaged();
    }
    return Slice(bytes, headers[index].sh_offset, headers[index].sh_size);
  };
  for (std::size_t i = 0; i < headers.size(); ++i) {
    const std::string_view name = StringAt(content(file.e_shstrndx), headers[i].sh_name);
    sections.push_back({name, HasBytes(headers[i], name) ? content(i) : "", headers[i].sh_size});
    by_name_[name] = i;
  }

  for (std::size_t i = 0; i < headers.size(); ++i) {
    for (std::size_t at = 0; headers[i].sh_type == SHT_SYMTAB && at < headers[i].sh_size; at += sizeof(Elf64_Sym)) {
      const auto symbol = At<Elf64_Sym>(sections[i].bytes, at);
      const std::size_t section = symbol.st_shndx < sections.size() ? symbol.st_shndx : 0;
      symbols.push_back({StringAt(content(headers[i].sh_link), symbol.st_name), section, symbol.st_value,
                         ELF64_ST_TYPE(symbol.st_info) == STT_SECTION ? sections[section].size : symbol.st_size});
    }
  }
  for (std::size_t i = 0; i < headers.size(); ++i) {
    const bool addends = headers[i].sh_type == SHT_RELA;
    if (!addends && headers[i].sh_type != SHT_REL) {
      continue;
    }
    for (std::size_t at = 0; at < headers[i].sh_size; at += addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel)) {
      const auto entry = At<Elf64_Rel>(sections[i].bytes, at);
      const auto symbol = static_cast<std::uint32_t>(ELF64_R_SYM(entry.r_info));
      if (headers[i].sh_info >= sections.size() || symbol >= symbols.size()) {
        Damaged();
      }
      sections[headers[i].sh_info].relocations.push_back(
          {entry.r_offset, static_cast<std::uint32_t>(entry.r_info), symbol,
           addends ? At<Elf64_Rela>(sections[i].bytes, at).r_addend : 0});
    }
  }
  for (Section& section : sections) {
    std::ranges::stable_sort(section.relocations, {}, &Relocation::offset);
  }
}

const Cubin::Section* Cubin::Find(const std::string& name) const {
  const auto found = by_name_.find(name);
  return found == by_name_.end() ? nullptr : &sections[found->second];
}

std::uint32_t Cubin::Attribute::Word(std::size_t index) const { return At<std::uint32_t>(value, 4 * index); }

// An entry is a format, an id and 16 bits: its value, or for format 4 the size of the value that follows.
std::vector<Cubin::Attribute> Cubin::Attributes(const std::string& section) const {
  const std::string_view bytes = Find(section) == nullptr ? "" : Find(section)->bytes;
  std::vector<Attribute> attributes;
  for (std::size_t at = 0; at < bytes.size();) {
    const bool sized = At<std::uint8_t>(bytes, at) == 4;
    const std::size_t size = sized ? At<std::uint16_t>(bytes, at + 2) : 0;
    attributes.push_back(
        {At<std::uint8_t>(bytes, at + 1), sized ? Slice(bytes, at + 4, size) : Slice(bytes, at + 2, 2)});
    at += 4 + size;
  }
  return attributes;
}

}  // namespace assay
