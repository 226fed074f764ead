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

// The section headers, and the bytes that each stands for.
class ElfFile {
 public:
  explicit ElfFile(std::string_view bytes) : bytes_(bytes), file_(At<Elf64_Ehdr>(bytes, 0)) {
    if (!bytes.starts_with(ELFMAG) || file_.e_ident[EI_CLASS] != ELFCLASS64) {
      Damaged();
    }
    if (file_.e_shnum == 0) {
      throw NotMeasured("a cubin has more than 65,279 sections");
    }
    for (std::size_t i = 0; i < file_.e_shnum; ++i) {
      headers.push_back(At<Elf64_Shdr>(bytes, file_.e_shoff + i * sizeof(Elf64_Shdr)));
    }
  }

  std::string_view Content(std::size_t index) const {
    if (index >= headers.size()) {
      Damaged();
    }
    return Slice(bytes_, headers[index].sh_offset, headers[index].sh_size);
  }

  Cubin::Section SectionAt(std::size_t index) const {
    const Elf64_Shdr& header = headers[index];
    const std::string_view name = StringAt(Content(file_.e_shstrndx), header.sh_name);
    return {name, HasBytes(header, name) ? Content(index) : "", header.sh_size};
  }

  std::vector<Elf64_Shdr> headers;

 private:
  std::string_view bytes_;
  Elf64_Ehdr file_;
};

void ReadSymbols(const ElfFile& elf, std::size_t table, Cubin& cubin) {
  constexpr unsigned kCudaEntry = 0x10;  // STO_CUDA_ENTRY
  const Elf64_Shdr& header = elf.headers[table];
  for (std::size_t at = 0; at < header.sh_size; at += sizeof(Elf64_Sym)) {
    const auto symbol = At<Elf64_Sym>(cubin.sections[table].bytes, at);
    const std::string_view name = StringAt(elf.Content(header.sh_link), symbol.st_name);
    const std::size_t section = symbol.st_shndx < cubin.sections.size() ? symbol.st_shndx : 0;
    const bool whole_section = ELF64_ST_TYPE(symbol.st_info) == STT_SECTION;
    cubin.symbols.push_back({name, section, symbol.st_value,
                             whole_section ? cubin.sections[section].size : symbol.st_size,
                             (symbol.st_other & kCudaEntry) != 0});
  }
}

void ReadRelocations(const ElfFile& elf, std::size_t table, Cubin& cubin) {
  const Elf64_Shdr& header = elf.headers[table];
  const std::string_view entries = cubin.sections[table].bytes;
  const bool has_addends = header.sh_type == SHT_RELA;
  const std::size_t entry_size = has_addends ? sizeof(Elf64_Rela) : sizeof(Elf64_Rel);
  for (std::size_t at = 0; at < header.sh_size; at += entry_size) {
    const auto entry = At<Elf64_Rel>(entries, at);
    const auto symbol = static_cast<std::uint32_t>(ELF64_R_SYM(entry.r_info));
    if (header.sh_info >= cubin.sections.size() || symbol >= cubin.symbols.size()) {
      Damaged();
    }
    const std::int64_t addend = has_addends ? At<Elf64_Rela>(entries, at).r_addend : 0;
    cubin.sections[header.sh_info].relocations.push_back(
        {entry.r_offset, static_cast<std::uint32_t>(entry.r_info), symbol, addend});
  }
}

}  // namespace

Cubin::Cubin(std::string_view bytes) {
  const ElfFile elf(bytes);
  for (std::size_t i = 0; i < elf.headers.size(); ++i) {
    sections.push_back(elf.SectionAt(i));
    by_name_[sections.back().name] = i;
  }
  for (std::size_t i = 0; i < elf.headers.size(); ++i) {
    if (elf.headers[i].sh_type == SHT_SYMTAB) {
      ReadSymbols(elf, i, *this);
    }
  }
  for (std::size_t i = 0; i < elf.headers.size(); ++i) {
    if (elf.headers[i].sh_type == SHT_REL || elf.headers[i].sh_type == SHT_RELA) {
      ReadRelocations(elf, i, *this);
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
