#include "tools/assay/kernels/symbols.h"

#include <cxxabi.h>

#include <algorithm>
#include <memory>

#include "tools/assay/base/regex.h"

namespace assay {

namespace {

// Whether the text ends in a name of a mangled symbol, which is its length and then itself.
bool EndsInName(std::string_view text) {
  for (std::size_t length = 2; length < text.size(); ++length) {
    const std::size_t name = text.size() - length;
    if (std::isdigit(static_cast<unsigned char>(text[name])) == 0 &&
        text.substr(0, name).ends_with(std::to_string(length))) {
      return true;
    }
  }
  return false;
}

// The names of namespaces and a function that start the text, each of which is its length and then itself. Reading them
// here needs no demangler, which gives up on long symbols and on forms that are newer than it is.
std::string LeadingNames(std::string_view text, bool nested) {
  Strings names;
  do {
    Consume(text, "L");  // Internal linkage.
    const auto length = static_cast<std::size_t>(ConsumeNumber(text).value_or(0));
    if (length == 0 || length > text.size()) {
      break;
    }
    if (!text.starts_with("_GLOBAL__N") && !text.starts_with("_INTERNAL_")) {
      names.emplace_back(text.substr(0, length));
    }
    text.remove_prefix(length);
  } while (nested);
  return Join(names, "::");
}

std::string WithoutStaticPrefix(const std::string& symbol) {
  return symbol.starts_with("__nv_static_") ? symbol.substr(symbol.find('.') + 1) : symbol;
}

}  // namespace

// The forms are LENGTH_GLOBAL__N__MODULE and LENGTH_INTERNAL_MODULE inside a mangled name, and
// __nv_static_LENGTH__MODULE_ before one. A module is HASH_LENGTH_FILE_REST.
std::string StableSymbol(std::string_view symbol) {
  thread_local Regex module(R"((?:(\d{2,3})(_GLOBAL__N__|_INTERNAL_)|__nv_static_(\d{2,3})__)[0-9a-f]{8}_(\d{1,3})_)");
  std::string stable;
  while (module.Search(symbol)) {
    const bool prefix = module.Group(2).empty();
    std::string_view digits = module.Group(prefix ? 3 : 1);
    std::size_t start = module.End() - module.Group(0).size();
    // The first of three digits may end the name before, as in the namespace fp8.
    if (!prefix && digits.size() == 3 && EndsInName(symbol.substr(0, start + 1))) {
      digits.remove_prefix(1);
      ++start;
    }
    const std::size_t end =
        digits.data() - symbol.data() + digits.size() + std::stoul(std::string(digits)) + (prefix ? 2 : 0);
    const std::string name = fmt::format("{}{}", prefix ? "__nv_static_" : module.Group(2),
                                         symbol.substr(module.End(), std::stoul(std::string(module.Group(4)))));
    stable.append(symbol.substr(0, start)).append(prefix ? name + "." : std::to_string(name.size()) + name);
    symbol.remove_prefix(std::clamp(end, module.End(), symbol.size()));
  }
  return stable.append(symbol);
}

std::string Demangle(const std::string& symbol) {
  std::string name = WithoutStaticPrefix(symbol);
  if (!name.starts_with("_Z")) {
    return name;
  }
  const std::unique_ptr<char, decltype(&std::free)> text(abi::__cxa_demangle(name.c_str(), nullptr, nullptr, nullptr),
                                                         std::free);
  return text ? ReplaceAll(text.get(), "(anonymous namespace)::", "") : name;
}

std::string KernelName(const std::string& symbol) {
  const std::string plain = WithoutStaticPrefix(StableSymbol(symbol));
  std::string_view rest = plain;
  if (!Consume(rest, "_Z")) {
    return plain;
  }
  const bool nested = Consume(rest, "N");
  const std::string name = LeadingNames(rest, nested);
  return name.empty() ? plain : name;
}

}  // namespace assay
