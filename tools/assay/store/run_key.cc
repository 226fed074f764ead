#include "tools/assay/store/run_key.h"

#include <algorithm>

#include "tools/assay/base/fields.h"
#include "tools/assay/base/hash.h"

namespace assay {
namespace {

// For lists of "HASH NAME".
std::string ChangedNames(const Strings& now, const Strings& earlier) {
  NameSet names;
  for (const auto& [these, others] : {std::tie(now, earlier), std::tie(earlier, now)}) {
    for (const std::string& item : these) {
      if (!Has(others, item)) {
        names.insert(item.substr(item.find(' ') + 1));
      }
    }
  }
  return Some({names.begin(), names.end()});
}

std::string Subject(const Dependency& dependency) {
  if (dependency.kind == Dependency::Kind::kLayout) {
    return "the tree's links, libraries or packages";
  }
  return dependency.kind == Dependency::Kind::kNames ? "the list of files in " + dependency.path : dependency.path;
}

}  // namespace

Strings PathsOf(const std::vector<Dependency>& dependencies) {
  Strings paths;
  std::ranges::transform(dependencies, std::back_inserter(paths), &Dependency::path);
  return paths;
}

std::string RunKey::Text() const {
  FieldWriter out;
  out.Add(digest, reads_are_whole, cards.card, cards.compute, cards.driver);
  out.AddList(files);
  out.AddList(variables);
  out.Add(reads.size());
  for (const Dependency& read : reads) {
    out.Add(read.kind, read.path, read.version);
  }
  out.Add(change, host, strict);
  return out.text();
}

RunKey RunKey::Parse(std::string_view text) {
  FieldReader in(text);
  RunKey key;
  in.Read(key.digest, key.reads_are_whole, key.cards.card, key.cards.compute, key.cards.driver);
  key.files = in.NextList<Strings>();
  key.variables = in.NextList<Strings>();
  key.reads.resize(in.Length());
  for (Dependency& read : key.reads) {
    in.Read(read.kind, read.path, read.version);
  }
  in.Read(key.change, key.host, key.strict);
  return key;
}

std::string RunKey::Hash() const { return Sha256(Text()); }

std::string RunKey::DifferenceFrom(const RunKey& earlier) const {
  if (host != earlier.host) {
    return "its last run was on another host";
  }
  if (strict != earlier.strict) {
    return strict ? "its last run was not strict" : "its last run was strict";
  }
  if (digest != earlier.digest) {
    return reads_are_whole ? "its definition changed"
                           : "its inputs changed, and its last run may have read any of them";
  }
  if (files != earlier.files) {
    return ChangedNames(files, earlier.files) + " changed";
  }
  if (variables != earlier.variables) {
    return "the variable " + ChangedNames(variables, earlier.variables) + " changed";
  }
  Strings changed;
  for (std::size_t i = 0; i < std::min(reads.size(), earlier.reads.size()); ++i) {
    if (reads[i] != earlier.reads[i]) {
      changed.push_back(Printable(Subject(reads[i])));
    }
  }
  if (!changed.empty()) {
    return Some(changed) + " changed";
  }
  return Text() == earlier.Text() ? "" : "the card or its driver changed";
}

}  // namespace assay
