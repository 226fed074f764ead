#include "tools/assay/coverage/built_code.h"

#include <algorithm>

#include "tools/assay/base/hash.h"
#include "tools/assay/kernels/device_code.h"

namespace assay {
namespace {

// An object is read through the library or the program that it is part of.
bool MayHoldKernels(const fs::path& file) {
  if (file.extension() == ".o") {
    return false;
  }
  const std::string start = ReadStart(file, 8);
  if (!start.starts_with("\177ELF") && start != "!<arch>\n") {
    return file.extension() == ".fatbin";
  }
  if (file.extension() == ".cubin") {
    return true;
  }
  bool found = false;
  std::string window;
  ReadPieces(file, [&](std::string_view piece) {
    constexpr std::string_view kSection = "nv_fatbin";
    window = window.substr(window.size() - std::min(window.size(), kSection.size())).append(piece);
    found = found || Contains(window, kSection);
  });
  return found;
}

// CMake's trial programs, and the packages of a Python environment that the build made.
bool HoldsOthersCode(const fs::path& root, const std::string& folder) {
  return IsOwnPath(folder) || folder.ends_with("CMakeFiles") || Stat(root / folder / "pyvenv.cfg");
}

class Builder {
 public:
  explicit Builder(const Context& context)
      : context_(context),
        sandbox_(context.this_machine.Open({.kind = SandboxOptions::Kind::kKeptCopy, .name = "kernels"})) {}

  // Adds to `code` if the gate builds.
  RunResult Build(const Gate& gate, const std::shared_ptr<const Overlay>& overlay, const char* side,
                  MachineCode& code) {
    RunResult built =
        sandbox_->Build({.gate = &gate, .overlay = overlay, .logs = sandbox_->LogFolder() / side / gate.name});
    if (built.stage != RunResult::Stage::kBuilt) {
      return built;
    }
    context_.activity("reading the kernels of " + gate.name);
    Walk(built.root, [&](const std::string& path, const FileStat& stat) {
      const bool is_source = context_.snapshot.files.contains(path) || overlay->contains(path);
      if (stat.regular() && !is_source && MayHoldKernels(built.root / path)) {
        Add(built.root, path, code);
      }
      return stat.folder() && !HoldsOthersCode(built.root, path);
    });
    return built;
  }

 private:
  void Add(const fs::path& root, const std::string& path, MachineCode& code) {
    const std::string sha256 = Hasher().AddFile(root / path).Hex();
    if (!read_.contains(sha256)) {
      read_[sha256] = ReadDeviceCode(root / path);
    }
    for (const auto& [instance, kernel] : read_.at(sha256).kernels) {
      if (kernel.entry) {
        code[instance][path].insert(kernel.sha256);
      }
    }
  }

  const Context& context_;
  const std::unique_ptr<Sandbox> sandbox_;
  std::map<std::string, DeviceCode> read_;  // By the hash of the file.
};

}  // namespace

BuiltCode BuildBothSides(const Context& context, const Gates& gates, Overlay earlier) {
  BuiltCode code;
  Builder builder(context);
  const std::vector<Gates> builds = GroupByBuild(gates);
  const auto old_files = std::make_shared<const Overlay>(std::move(earlier));
  for (const Gates& same_build : builds) {
    const RunResult built = builder.Build(*same_build.front(), old_files, "base", code.before);
    if (built.stage != RunResult::Stage::kBuilt) {
      code.unbuilt.push_back(same_build.front()->name);
    }
  }
  const auto present_files = std::make_shared<const Overlay>();
  for (const Gates& same_build : builds) {
    const RunResult built = builder.Build(*same_build.front(), present_files, "now", code.after);
    if (built.stage != RunResult::Stage::kBuilt) {
      throw NotMeasured(fmt::format("{}: {}{}; if this machine cannot build it, compare with --by-source",
                                    same_build.front()->name, built.judgement.reason,
                                    built.log.empty() ? "" : "; see " + built.log.native()));
    }
  }
  return code;
}

bool IsAltered(const Instance& instance, const BuiltCode& code) {
  const auto before = code.before.find(instance);
  if (before == code.before.end()) {
    return true;
  }
  NameSet anywhere;
  for (const auto& [path, hashes] : before->second) {
    anywhere.insert(hashes.begin(), hashes.end());
  }
  return std::ranges::any_of(code.after.at(instance), [&](const auto& holder) {
    const auto same_place = before->second.find(holder.first);
    return !std::ranges::includes(same_place != before->second.end() ? same_place->second : anywhere, holder.second);
  });
}

}  // namespace assay
