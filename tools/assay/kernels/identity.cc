#include "tools/assay/kernels/identity.h"

#include <algorithm>

#include "tools/assay/base/hash.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/kernels/symbols.h"

namespace assay {
namespace {

// Ids in .nv.info, which `cuobjdump -elf` shows as EIATTR_PARAM_CBANK and so on.
constexpr std::uint8_t kParamBank = 0x0a, kExterns = 0x0f, kFrameSize = 0x11, kMinStackSize = 0x12, kRegisters = 0x2f,
                       kAnnotations = 0x55;
constexpr std::uint32_t kSpillOrRefill = 1;
constexpr std::string_view kText = ".text.", kUserConstants = ".nv.constant3";
constexpr std::uint64_t kSlotBytes = 8;  // Of an address, and of the part of an instruction that names one.

// An instruction that reads a bank which all kernels of the cubin share.
struct BankRead {
  std::uint64_t address;
  const Cubin::Section* bank;
  std::optional<std::uint64_t> offset;  // Unset when a register gives it.
  std::string text;                     // Without that operand.
};
using BankReads = std::map<std::string, std::vector<BankRead>, std::less<>>;

BankReads FindBankReads(const Cubin& cubin, const std::string& sass) {
  Regex read(
      R"(^\s*/\*([0-9a-f]{4,8})\*/\s*(.*?)\bc\[0x([1-9a-f][0-9a-f]?)\] ?\[(?:0x([0-9a-f]{1,8})|(U?RZ)|[^\]]*)\]([^;]*))");
  const auto hex = [&](std::size_t group) { return std::stoul(std::string(read.Group(group)), nullptr, 16); };
  BankReads reads;
  std::vector<BankRead>* current = nullptr;
  for (const std::string_view line : Split(sass, '\n')) {
    if (std::string_view name = Trim(line); Consume(name, "Function : ")) {
      current = &reads[std::string(name)];
    }
    if (current == nullptr || !Contains(line, "c[0x") || !read.Search(line)) {
      continue;
    }
    const Cubin::Section* bank = cubin.Find(fmt::format(".nv.constant{}", hex(3)));
    if (bank == nullptr) {
      continue;
    }
    current->push_back({hex(1), bank, std::nullopt, fmt::format("{}@{}", read.Group(2), read.Group(6))});
    if (!read.Group(4).empty() || !read.Group(5).empty()) {
      current->back().offset = read.Group(4).empty() ? 0 : hex(4);
    }
  }
  return reads;
}

// The one or two slots that an instruction reads; none unless each of them holds an address.
std::vector<const Cubin::Relocation*> AddressesLoadedBy(const BankRead& read) {
  if (!read.offset) {
    return {};
  }
  const std::vector<Cubin::Relocation>& relocations = read.bank->relocations;
  const std::size_t count = Contains(read.text, ".128") ? 2 : 1;
  std::vector<const Cubin::Relocation*> slots;
  for (std::uint64_t offset = *read.offset / kSlotBytes * kSlotBytes; slots.size() < count; offset += kSlotBytes) {
    const auto found = std::ranges::lower_bound(relocations, offset, {}, &Cubin::Relocation::offset);
    if (found == relocations.end() || found->offset != offset) {
      return {};
    }
    slots.push_back(&*found);
  }
  return slots;
}

// Literals have numbers for names, which move with other edits.
std::string_view NameOf(const Cubin::Symbol& symbol) {
  return symbol.name.starts_with("$str") || symbol.name.starts_with("__unnamed_") ? "" : symbol.name;
}

// Bytes of the cubin. `own` says what they are without saying where anything lies; `uses` are the parts that they name.
struct Part {
  std::string own;
  std::vector<const Part*> uses;
};

class Graph {
 public:
  Graph(const Cubin& cubin, std::optional<BankReads> reads) : cubin_(cubin), reads_(std::move(reads)) {}

  // Parts are numbered as they are met, so the hash is the same wherever the linker put them, and cycles end.
  std::string Hash(const Cubin::Section& text) {
    std::vector<const Part*> order = {Whole(text)};
    while (!unread_.empty()) {
      const auto read = std::move(unread_.back());
      unread_.pop_back();
      read();
    }
    std::map<const Part*, std::size_t> numbers = {{order.front(), 0}};
    Hasher hasher;
    for (std::size_t i = 0; i < order.size(); ++i) {
      hasher.Add(order[i]->own);
      for (const Part* used : order[i]->uses) {
        const auto [known, fresh] = numbers.emplace(used, order.size());
        if (fresh) {
          order.push_back(used);
        }
        hasher.Add(fmt::format(" {}", known->second));
      }
    }
    return hasher.Hex();
  }

 private:
  const Part* Whole(const Cubin::Section& section) { return Of(&section, section, section.name, 0, section.size); }

  const Part* Target(const Cubin::Relocation& relocation) {
    const Cubin::Symbol& symbol = cubin_.symbols[relocation.symbol];
    const Cubin::Section& section = cubin_.sections[symbol.section];
    if (section.name.starts_with(kText)) {
      return Whole(section);
    }
    return Of(&symbol, section, NameOf(symbol), symbol.offset, symbol.size);
  }

  const Part* Of(const void* key, const Cubin::Section& section, std::string_view name, std::uint64_t offset,
                 std::uint64_t size) {
    const auto [found, fresh] = parts_.try_emplace(key);
    Part* part = &found->second;
    if (fresh) {
      unread_.emplace_back([=, this, &section] { Read(section, name, offset, size, *part); });
    }
    return part;
  }

  void Use(const Cubin::Relocation& relocation, std::uint64_t at, Hasher& hasher, Part& part) {
    const Cubin::Symbol& symbol = cubin_.symbols[relocation.symbol];
    const bool code = cubin_.sections[symbol.section].name.starts_with(kText);
    hasher.Add(fmt::format("\n{} {} {} {}", at, relocation.type, relocation.addend, code ? symbol.offset : 0));
    part.uses.push_back(Target(relocation));
  }

  void Read(const Cubin::Section& section, std::string_view name, std::uint64_t offset, std::uint64_t size,
            Part& part) {
    Hasher hasher;
    hasher.Add(fmt::format("{} {}\n", StableSymbol(name), size));
    std::string bytes(section.bytes.substr(std::min<std::uint64_t>(offset, section.bytes.size()), size));
    const auto first = std::ranges::lower_bound(section.relocations, offset, {}, &Cubin::Relocation::offset);
    for (auto it = first; it != section.relocations.end() && it->offset - offset < size; ++it) {
      Use(*it, it->offset - offset, hasher, part);
    }
    if (section.name.starts_with(kText)) {
      ReadCode(std::string(section.name.substr(kText.size())), bytes, hasher, part);
    }
    if (name == kUserConstants) {
      hasher.Add(Layout(section));
    }
    part.own = hasher.Add(bytes).Hex();
  }

  // The host fills __constant__ variables by name, so equal instructions read other data once two of them trade places.
  std::string Layout(const Cubin::Section& bank) const {
    Strings variables;
    for (const Cubin::Symbol& symbol : cubin_.symbols) {
      if (&cubin_.sections[symbol.section] == &bank) {
        variables.push_back(fmt::format("{} {}", symbol.offset, StableSymbol(NameOf(symbol))));
      }
    }
    std::ranges::sort(variables);
    return Join(variables);
  }

  void ReadCode(const std::string& function, std::string& bytes, Hasher& hasher, Part& part) {
    for (const Cubin::Attribute& attribute : cubin_.Attributes(".nv.info." + function)) {
      if (attribute.id == kParamBank || attribute.id == kExterns) {
        continue;  // They hold places in the symbol table.
      }
      hasher.Add(fmt::format("\n{} {} ", attribute.id, attribute.value.size())).Add(attribute.value);
    }
    // Some architectures keep a kernel's wide literals and jump tables in a bank of its own.
    for (const char* kind : {".nv.shared.", ".nv.constant2."}) {
      if (const Cubin::Section* own = cubin_.Find(kind + function)) {
        part.uses.push_back(Whole(*own));
      }
    }
    if (!reads_) {
      return;
    }
    if (!reads_->contains(function)) {
      throw NotMeasured("cuobjdump -sass does not list " + Printable(function));
    }
    for (const BankRead& read : reads_->at(function)) {
      UseBank(read, bytes, hasher, part);
    }
  }

  void UseBank(const BankRead& read, std::string& bytes, Hasher& hasher, Part& part) {
    const std::vector<const Cubin::Relocation*> slots = AddressesLoadedBy(read);
    if (!read.offset || slots.empty() || read.address + kSlotBytes > bytes.size()) {
      part.uses.push_back(Whole(*read.bank));
      return;
    }
    // It loads an address, from a slot that moves when another kernel gains one. What the slot points to counts.
    bytes.replace(read.address, kSlotBytes, kSlotBytes, '\0');
    hasher.Add(fmt::format("\n{} {}", read.address, read.text));
    Use(*slots[0], *read.offset % kSlotBytes, hasher, part);
    if (slots.size() == 2) {
      Use(*slots[1], kSlotBytes, hasher, part);
    }
  }

  const Cubin& cubin_;
  std::optional<BankReads> reads_;
  std::map<const void*, Part> parts_;
  std::vector<std::function<void()>> unread_;
};

std::int64_t SpillsOf(const Cubin& cubin, std::string_view function) {
  std::int64_t spills = 0;
  for (const Cubin::Attribute& attribute : cubin.Attributes(fmt::format(".nv.info.{}", function))) {
    if (attribute.id != kAnnotations) {
      continue;
    }
    for (std::size_t word = 0; 4 * word < attribute.value.size(); word += 2) {
      spills += attribute.Word(word) == kSpillOrRefill ? 1 : 0;
    }
  }
  return spills;
}

bool HasSharedBank(const Cubin& cubin) {
  Regex shared_bank(R"(^\.nv\.constant\d+$)");
  return std::ranges::any_of(cubin.sections,
                             [&](const Cubin::Section& section) { return shared_bank.Search(section.name); });
}

void AddRegistersAndStack(const Cubin& cubin, std::map<std::size_t, Kernel>& by_section) {
  for (const Cubin::Attribute& attribute : cubin.Attributes(".nv.info")) {
    if (attribute.id != kRegisters && attribute.id != kFrameSize && attribute.id != kMinStackSize) {
      continue;
    }
    if (attribute.Word(0) >= cubin.symbols.size() || attribute.Word(1) == UINT32_MAX) {
      continue;  // Unknown in a recursion.
    }
    const auto kernel = by_section.find(cubin.symbols[attribute.Word(0)].section);
    if (kernel == by_section.end()) {
      continue;
    }
    std::int64_t& figure = attribute.id == kRegisters ? kernel->second.registers : kernel->second.stack_bytes;
    figure = std::max<std::int64_t>(figure, attribute.Word(1));
  }
}

}  // namespace

std::vector<Kernel> KernelsOf(const Cubin& cubin, const std::function<std::string()>& sass) {
  std::map<std::size_t, Kernel> by_section;
  for (std::size_t i = 0; i < cubin.sections.size(); ++i) {
    if (std::string_view name = cubin.sections[i].name; Consume(name, kText)) {
      by_section[i] = {StableSymbol(name)};
      by_section[i].spills = SpillsOf(cubin, name);
    }
  }
  AddRegistersAndStack(cubin, by_section);
  for (const Cubin::Symbol& symbol : cubin.symbols) {
    if (const auto kernel = by_section.find(symbol.section); symbol.entry && kernel != by_section.end()) {
      kernel->second.entry = true;
    }
  }

  const bool needs_sass = !by_section.empty() && HasSharedBank(cubin);
  Graph graph(cubin, needs_sass ? std::optional(FindBankReads(cubin, sass())) : std::nullopt);
  std::vector<Kernel> kernels;
  for (auto& [section, kernel] : by_section) {
    kernel.sha256 =
        Sha256(fmt::format("{} {} {}", graph.Hash(cubin.sections[section]), kernel.registers, kernel.stack_bytes));
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

}  // namespace assay
