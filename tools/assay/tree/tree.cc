#include "tools/assay/tree/tree.h"

#include <algorithm>
#include <charconv>

#include "tools/assay/base/hash.h"

namespace assay {

bool IsOwnPath(std::string_view path) {
  return path == kManifestName || (Consume(path, kStateFolder) && (path.empty() || path.starts_with('/')));
}

void SortTree(Tree& tree) {
  if (!std::ranges::is_sorted(tree, {}, &Entry::path)) {
    std::ranges::stable_sort(tree, {}, &Entry::path);
  }
}

const Entry* FindEntry(const Tree& tree, std::string_view path) {
  const auto found = std::ranges::lower_bound(tree, path, std::less<>(), &Entry::path);
  return found != tree.end() && found->path == path ? &*found : nullptr;
}

void AppendEntry(std::string& out, const Entry& entry) {
  char mode[12];
  out.append(mode, std::to_chars(mode, mode + sizeof(mode), entry.mode, 8).ptr);
  out.append(1, ' ').append(entry.id).append(1, '\t').append(entry.path).append(1, '\0');
}

std::string SerializeTree(const Tree& tree) {
  std::string out;
  for (const Entry& entry : tree) {
    AppendEntry(out, entry);
  }
  return out;
}

Entry ParseEntry(std::string_view line) {
  const std::size_t tab = line.find('\t');
  Entry entry;
  if (tab == std::string_view::npos || tab < 8) {
    throw Refused("a list of files is damaged");
  }
  std::from_chars(line.data(), line.data() + 6, entry.mode, 8);
  std::string_view id = line.substr(7, tab - 7);
  if (!Consume(id, "blob ")) {
    Consume(id, "commit ");
  }
  entry.id = id.substr(0, id.find(' '));
  entry.path = line.substr(tab + 1);
  return entry;
}

Tree ParseTree(std::string_view text) {
  Tree tree;
  for (const std::string_view line : Split(text, '\0')) {
    tree.push_back(ParseEntry(line));
  }
  SortTree(tree);
  return tree;
}

std::string TreeId(const Tree& tree) { return Sha256(SerializeTree(tree)); }

Tree Differences(const Tree& before, const Tree& after) {
  Tree different;
  auto a = before.begin(), b = after.begin();
  while (a != before.end() || b != after.end()) {
    if (b == after.end() || (a != before.end() && a->path < b->path)) {
      different.push_back(*a++);
    } else if (a == before.end() || b->path < a->path) {
      different.push_back(*b++);
    } else {
      if (*a++ != *b) {
        different.push_back(*b);
      }
      ++b;
    }
  }
  return different;
}

}  // namespace assay
