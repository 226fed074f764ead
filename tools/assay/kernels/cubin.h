// The parts of a cubin, which is an ELF file, that say what a kernel is.
#pragma once

#include <map>

#include "tools/assay/base/text.h"

namespace assay {

// Holds views into the bytes that it was made from.
struct Cubin {
  struct Relocation {
    std::uint64_t offset;
    std::uint32_t type, symbol;
    std::int64_t addend;
  };
  struct Section {
    std::string_view name, bytes;  // No bytes for one that is only reserved.
    std::uint64_t size = 0;
    std::vector<Relocation> relocations;  // By offset.
  };
  struct Symbol {
    std::string_view name;
    std::size_t section = 0;  // 0 when it is defined elsewhere.
    std::uint64_t offset = 0, size = 0;
    bool entry = false;  // It is a kernel, and not a device function.
  };
  struct Attribute {
    std::uint8_t id;
    std::string_view value;
    std::uint32_t Word(std::size_t index) const;
  };

  explicit Cubin(std::string_view bytes);  // Refuses a damaged one.

  const Section* Find(const std::string& name) const;

  // The entries of a .nv.info section; none when it is absent.
  std::vector<Attribute> Attributes(const std::string& section) const;

  std::vector<Section> sections;
  std::vector<Symbol> symbols;

 private:
  std::map<std::string_view, std::size_t> by_name_;
};

}  // namespace assay
