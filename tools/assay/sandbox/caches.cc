#include "tools/assay/sandbox/caches.h"

#include <algorithm>
#include <unordered_map>

#include "tools/assay/sandbox/known_files.h"

namespace assay {
namespace {

fs::path Caches(const Place& place) { return place.Beside(".caches"); }

// Bytecode is filed under its source's whole path, so all places can share the installed packages'.
fs::path Bytecode(const Place& place) { return place.stem.parent_path() / "bytecode"; }

// From FOLDER/NAME.cpython-311.pyc.
std::string SourceOfBytecode(std::string_view path) {
  const std::size_t name = path.rfind('/') + 1;
  std::string_view folder = path.substr(0, name);
  if (folder.ends_with("/__pycache__/")) {
    folder.remove_suffix(std::string_view("__pycache__/").size());
  }
  return fmt::format("{}{}.py", folder, path.substr(name, path.find('.', name) - name));
}

bool IsNamedACache(std::string_view folder) { return Contains(folder, "cache") || Contains(folder, "Cache"); }

// Software is installed in such folders, and no cache is.
bool IsForInstalling(std::string_view folder) {
  const auto is_usual = [](std::string_view name) { return Has({"bin", "lib", "lib64", "libexec"}, name); };
  return folder.starts_with("/usr/") || std::ranges::any_of(Split(folder, '/'), is_usual);
}

// uv keeps wheels unpacked in its cache, and most of their libraries are stripped.
bool IsOfACachedWheel(const fs::path& file) {
  const auto is_metadata = [](const std::string& name) { return name.ends_with(".dist-info"); };
  for (fs::path folder = file.parent_path(); IsNamedACache(folder.native()); folder = folder.parent_path()) {
    if (std::ranges::any_of(ListFolder(folder), is_metadata)) {
      return true;
    }
  }
  return false;
}

// A compiler leaves the name of each source in the table of symbols.
NameSet SourcesNamedIn(const std::string& file) {
  constexpr std::int64_t kMostBytes = 256 * kMiB;
  const std::string bytes = ReadStart(file, std::min(Stat(file).value_or(FileStat()).size, kMostBytes));
  NameSet names;
  for (std::size_t dot = bytes.find(".c"); dot != std::string::npos; dot = bytes.find(".c", dot + 1)) {
    const std::string_view extension = bytes.c_str() + dot;
    if (Has({".c", ".cc", ".cpp", ".cxx", ".cu"}, extension)) {
      const std::size_t start = bytes.find_last_of(std::string_view("/\0", 2), dot) + 1;
      names.insert(bytes.substr(start, dot + extension.size() - start));
    }
  }
  return names;
}

}  // namespace

fs::path CheckedCaches(const Place& place) { return Caches(place) / "checked"; }

void UsePrivateCaches(Place& place) {
  Env& env = place.env;
  for (const char* name : {"TORCH_EXTENSIONS_DIR", "TORCHINDUCTOR_CACHE_DIR", "CUPY_CACHE_DIR", "NUMBA_CACHE_DIR",
                           "FLASHINFER_WORKSPACE_BASE", "DG_JIT_CACHE_DIR", "TILELANG_CACHE_DIR", "TVM_FFI_CACHE_DIR",
                           "CUTE_DSL_CACHE_DIR", "WARP_CACHE_PATH", "PYCUDA_CACHE_DIR"}) {
    env[name] = CheckedCaches(place) / name;
  }
  env["TRITON_CACHE_DIR"] = Caches(place) / "triton";  // Its keys cover a kernel's source and all that it calls.
  env["PYTHONPYCACHEPREFIX"] = Bytecode(place);
  env.erase("PYTHONDONTWRITEBYTECODE");
  // In direct mode ccache overlooks a new header that shadows an old one, and it starts no preprocessor to observe.
  env["CCACHE_NODIRECT"] = "1";
  env.erase("CCACHE_DIRECT");
}

void EmptyCaches(const Place& place) { fs::remove_all(Caches(place)); }

Strings SourcesReadByScript(const Observation& observation, const Sources& sources) {
  Strings read;
  for (const auto& [index, uses] : observation.steps.front().uses) {
    const std::string path = (uses & Use::kRead) != 0 ? sources.Shorten(observation.files[index].path) : "";
    if (IsCompiledSource(path) && !path.ends_with(".rs") && sources.Has(path)) {
      read.push_back(path);
    }
  }
  return read;
}

void RequireKnownOriginIfCached(const std::string& file, const Sources& sources, const Strings& read) {
  const std::string_view folder = std::string_view(file).substr(0, file.rfind('/') + 1);
  const bool is_in_a_cache = IsNamedACache(folder);
  const bool may_be_cached = is_in_a_cache || (!read.empty() && !IsForInstalling(folder));
  if (!may_be_cached || Contains(folder, "assay/") || !IsCompiledFile(file) || IsInEnvironment("/", file)) {
    return;
  }
  const NameSet named = SourcesNamedIn(file);
  // As a cubin or a stripped file does.
  const bool hides_its_sources = is_in_a_cache && named.empty() && !IsOfACachedWheel(file);
  sources.ForEach([&](const std::string& path, bool /*is_link*/) {
    const bool may_be_its_source =
        named.contains(BaseName(path)) ? is_in_a_cache || Has(read, path) : hides_its_sources && Has(read, path);
    if (may_be_its_source) {
      throw NotMeasured(
          fmt::format("the run loaded {}, which may be compiled from another version of {}; remove it, move its cache "
                      "into the tree with the gate's `env`, or list it in `files` if it is not made from this tree",
                      file, path));
    }
  });
}

void DropOldBytecode(const Place& place) {
  const fs::path folder = Bytecode(place).native() + place.root.native();
  Walk(folder, [&](const std::string& path, const FileStat& stat) {
    if (stat.folder()) {
      return path != ".assay";
    }
    const std::optional<FileStat> source = Stat(SourceOfBytecode(place.root.native() + "/" + path));
    std::error_code gone;
    if (!source || source->ctime_ns >= stat.mtime_ns) {
      fs::remove(folder / path, gone);
    }
    return false;
  });
}

void CountBytecodeAsSource(const Place& place, Observation& observation) {
  std::unordered_map<std::string_view, int> modules;
  for (int i = 0; i < std::ssize(observation.files); ++i) {
    if (observation.files[i].path.ends_with(".py")) {
      modules.emplace(observation.files[i].path, i);
    }
  }
  const std::string prefix = Bytecode(place);
  const auto source_of = [&](std::string_view path) {
    Consume(path, prefix);
    const std::string source = SourceOfBytecode(path);
    const auto found = modules.find(source);
    std::error_code absent;
    return found != modules.end() ? found : modules.find(fs::canonical(source, absent).native());
  };
  for (Step& step : observation.steps) {
    for (const auto& [index, uses] : step.uses) {
      const std::string& path = observation.files[index].path;
      const auto source = (uses & Use::kRead) != 0 && path.ends_with(".pyc") ? source_of(path) : modules.end();
      if (source != modules.end()) {
        step.uses[source->second] |= Use::kRead;
        observation.files[source->second].uses |= Use::kRead;
      }
    }
  }
}

}  // namespace assay
