#include "tools/assay/sandbox/sources.h"

namespace assay {

std::string Sources::Shorten(const std::string& absolute) const {
  std::string_view rest = absolute;
  if (!Consume(rest, root_.native())) {
    return absolute;
  }
  if (rest.empty()) {
    return ".";
  }
  return Consume(rest, "/") && !IsOwnPath(rest) ? std::string(rest) : absolute;
}

std::string Sources::Absolute(const std::string& path) const {
  if (path == ".") {
    return root_;
  }
  return IsOutside(path) ? path : root_.native() + "/" + path;
}

bool Sources::Has(const std::string& path) const {
  const auto over = overlay_->find(path);
  return over != overlay_->end() ? over->second.has_value() : snapshot_.files.contains(path);
}

bool Sources::HasFolder(const std::string& path) const {
  const std::string start = path + "/";
  const auto any_below = [&](const auto& files) {
    for (auto file = files.lower_bound(start); file != files.end() && file->first.starts_with(start); ++file) {
      if (Has(file->first)) {
        return true;
      }
    }
    return false;
  };
  return path == "." || any_below(snapshot_.files) || any_below(*overlay_);
}

std::string Sources::VersionOf(const std::string& path) const {
  if (const auto over = overlay_->find(path); over != overlay_->end()) {
    const OverlayFile& file = over->second.value();
    return BlobId(snapshot_.algorithm, file.bytes) + (file.mode == kModeExecutable ? "x" : "");
  }
  const DiskFile& file = snapshot_.files.at(path);
  return file.raw_id + (file.stat.regular() && file.stat.executable() ? "x" : "");
}

std::string Sources::VersionOfNames(const std::string& folder) const {
  const std::string start = folder == "." ? "" : folder + "/";
  NameSet names;
  const auto add_names = [&](const auto& files) {
    for (auto file = files.lower_bound(start); file != files.end() && file->first.starts_with(start);) {
      const std::string& path = file->first;
      const std::size_t end = path.find('/', start.size());
      const bool present = Has(path);
      if (present) {
        names.insert(path.substr(0, end));
      }
      // All that lies in a folder sorts before its name with '0', the character after the slash.
      file = present && end != std::string::npos ? files.lower_bound(path.substr(0, end) + '0') : std::next(file);
    }
  };
  add_names(snapshot_.files);
  add_names(*overlay_);
  return names.empty() ? "" : Sha256(Join({names.begin(), names.end()}, "\n")).substr(0, 32);
}

void Sources::ForEach(const std::function<void(const std::string&, bool)>& visit) const {
  for (const auto& [path, file] : snapshot_.files) {
    if (!overlay_->contains(path)) {
      visit(path, file.stat.link());
    }
  }
  for (const auto& [path, file] : *overlay_) {
    if (file) {
      visit(path, file->mode == kModeLink);
    }
  }
}

std::string Sources::Version() const {
  Hasher hasher;
  ForEach([&](const std::string& path, bool /*is_link*/) { hasher.Add(path + '\0' + VersionOf(path) + '\0'); });
  return hasher.Hex();
}

}  // namespace assay
