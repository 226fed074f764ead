#include "tools/assay/coverage/compare.h"

#include <algorithm>

#include "tools/assay/coverage/built_code.h"
#include "tools/assay/kernels/source_change.h"
#include "tools/assay/kernels/symbols.h"
#include "tools/assay/process/interrupt.h"
#include "tools/assay/tree/disturbance.h"
#include "tools/assay/tree/inputs.h"

namespace assay {
namespace {

NameSet KernelNames(const MachineCode& code) {
  NameSet names;
  for (const auto& [instance, holders] : code) {
    names.insert(KernelName(instance.first));
  }
  return names;
}

bool HasKernel(const NameSet& names, const std::string& declared) {
  return std::ranges::any_of(names, [&](const std::string& name) { return IsKernelNamed(declared, name); });
}

class Comparer {
 public:
  Comparer(const std::vector<DeclaredKernel>& declared, const SourceChange& sources, BuiltCode code)
      : declared_(declared), sources_(sources), code_(std::move(code)), edited_cuda_(sources.Cuda()) {}

  std::vector<AlteredKernel> Kernels() {
    AddMachineCode();
    for (const EditedKernel& kernel : edited_cuda_) {
      if (!IsSettledByMachineCode(kernel)) {
        AddEdited(kernel, false);
        by_source_.push_back(kernel.name);
      }
    }
    for (const EditedKernel& kernel : sources_.triton()) {
      AddEdited(kernel, true);
    }
    return std::move(kernels_);
  }

  // The CUDA kernels that are among them for their source.
  const Strings& by_source() const { return by_source_; }

 private:
  std::vector<const DeclaredKernel*> DeclarationsOf(const std::string& name) const {
    std::vector<const DeclaredKernel*> found;
    for (const DeclaredKernel& kernel : declared_) {
      if (!kernel.triton && IsKernelNamed(kernel.name, name)) {
        found.push_back(&kernel);
      }
    }
    return found;
  }

  bool IsEdited(const DeclaredKernel* kernel) const {
    return std::ranges::any_of(edited_cuda_, [&](const EditedKernel& edited) {
      return edited.name == kernel->name && edited.file == kernel->file;
    });
  }

  // A kernel is also new to the programs when a gate has only begun to build it.
  bool IsOnlyNewlyBuilt(const std::string& name) const {
    const std::vector<const DeclaredKernel*> places = DeclarationsOf(name);
    const auto is_edited = [this](const DeclaredKernel* kernel) { return IsEdited(kernel); };
    return !built_before_.contains(name) && !places.empty() && std::ranges::none_of(places, is_edited);
  }

  // Of several namesakes, those whose source changed. An excuse counts only if each of them has one.
  void Locate(AlteredKernel& kernel) const {
    std::vector<const DeclaredKernel*> places = DeclarationsOf(kernel.kernel);
    const auto is_edited = [this](const DeclaredKernel* place) { return IsEdited(place); };
    if (std::ranges::any_of(places, is_edited)) {
      std::erase_if(places, std::not_fn(is_edited));
    }
    std::ranges::stable_partition(places, [](const DeclaredKernel* place) { return place->excuse.empty(); });
    if (!places.empty()) {
      std::tie(kernel.file, kernel.line, kernel.excuse) = std::tie(places[0]->file, places[0]->line, places[0]->excuse);
    }
  }

  void AddMachineCode() {
    NameSet symbols;
    for (const auto& [instance, holders] : code_.after) {
      if (IsAltered(instance, code_)) {
        symbols.insert(instance.first);
      }
    }
    std::map<std::string, AlteredKernel> by_name;
    for (const auto& [instance, holders] : code_.after) {
      if (symbols.contains(instance.first)) {
        AlteredKernel& kernel = by_name[KernelName(instance.first)];
        (IsAltered(instance, code_) ? kernel.altered : kernel.unaltered)
            .push_back(instance.first + " " + instance.second);
      }
    }
    for (auto& [name, kernel] : by_name) {
      if (!IsOfToolkit(name) && !IsOnlyNewlyBuilt(name)) {
        kernel.kernel = name;
        kernel.added = !built_before_.contains(name) && code_.unbuilt.empty();
        Locate(kernel);
        altered_names_.insert(name);
        kernels_.push_back(std::move(kernel));
      }
    }
  }

  // Code under a name may be a namesake's, and say nothing of a kernel that no gate builds.
  bool IsSettledByMachineCode(const EditedKernel& kernel) const {
    if (kernel.of_macro) {
      const auto is_of_a_macro = [&](const std::string& name) { return DeclarationsOf(name).empty(); };
      return std::ranges::any_of(altered_names_, is_of_a_macro);
    }
    const bool has_namesake = !NamesakesOf(kernel.name, kernel.file, declared_).empty();
    return HasKernel(has_namesake ? altered_names_ : built_after_, kernel.name);
  }

  void AddEdited(const EditedKernel& edited, bool triton) {
    AlteredKernel kernel{.kernel = edited.name,
                         .file = edited.file,
                         .line = edited.line,
                         .added = edited.added,
                         .triton = triton,
                         .of_macro = edited.of_macro,
                         .namesakes = NamesakesOf(edited.name, edited.file, declared_)};
    for (const DeclaredKernel& place : declared_) {
      if (place.name == edited.name && place.file == edited.file && (place.line == edited.line || edited.of_macro)) {
        kernel.excuse = place.excuse;
      }
    }
    // Overloads, and the variants of an `if`, are one kernel to a launch.
    const auto same = std::ranges::find_if(
        kernels_, [&](const AlteredKernel& other) { return other.kernel == edited.name && other.file == edited.file; });
    if (same == kernels_.end()) {
      kernels_.push_back(std::move(kernel));
    } else if (kernel.excuse.empty() && !same->of_macro) {
      same->excuse.clear();
    }
  }

  const std::vector<DeclaredKernel>& declared_;
  const SourceChange& sources_;
  const BuiltCode code_;
  const std::vector<EditedKernel> edited_cuda_;
  const NameSet built_before_ = KernelNames(code_.before), built_after_ = KernelNames(code_.after);
  NameSet altered_names_;
  std::vector<AlteredKernel> kernels_;
  Strings by_source_;
};

// A gate whose inputs the change leaves alone builds the same code on both sides.
Gates GatesToBuild(const Config& config, const Tree& base, const Tree& tree) {
  const Tree changed = Differences(base, tree);
  Gates gates = GpuGates(config.Select({}, {}));
  std::erase_if(gates, [&](const Gate* gate) {
    return gate->build.empty() || gate->in_place || Inputs(config, *gate).Among(changed).empty();
  });
  return gates;
}

std::string WhyBySource(const Strings& kernels, const Strings& unbuilt) {
  Strings reasons;
  if (!unbuilt.empty()) {
    reasons.push_back("the base does not build for " + Some(unbuilt));
  }
  if (!kernels.empty()) {
    reasons.push_back("no gate's build shows machine code for " + Some(kernels));
  }
  return Join(reasons, "; ");
}

}  // namespace

KernelChanges CompareSince(const Workspace& workspace, const Context& context, const KernelComparison& request) {
  const Git& git = workspace.git();
  const std::string base = git.RequireForkPoint(request.since);
  const Tree base_tree = git.TreeOf(base);
  const SourceChange sources({base_tree, FromGit(git)}, {request.tree, FromDisk(workspace.root())});
  const std::vector<DeclaredKernel> declared = KernelsOfTree(workspace.root(), context.snapshot, workspace.state());
  if (const Tree edited = TreeWatch(workspace, context.snapshot).Edited(); !edited.empty()) {
    throw NotMeasured(edited.front().path + " was edited while the kernels were read; run again");
  }

  const bool has_cuda = sources.has_cuda() || !std::ranges::all_of(declared, &DeclaredKernel::triton);
  const Gates gates =
      has_cuda && request.by_source.empty() ? GatesToBuild(context.config, base_tree, request.tree) : Gates();
  BuiltCode code;
  if (!gates.empty()) {
    const auto is_code = [](const Entry& entry) { return entry.path != kConfigName; };
    code = BuildBothSides(context, gates, OverlayOfCommit(git, base, request.tree, is_code));
  }
  if (Interrupted()) {
    throw NotMeasured("interrupted");
  }
  const Strings unbuilt = code.unbuilt;
  Comparer comparer(declared, sources, std::move(code));

  Digests digests(context.config, request.tree);
  KernelChanges changes{{.base = base,
                         .digest = GpuGatesDigest(context.config, [&](const Gate& gate) { return digests.Of(gate); }),
                         .base_digest = BaseDigest(context.config, base_tree, sources.id())},
                        comparer.Kernels()};
  if (has_cuda) {
    changes.binding.by_source =
        request.by_source.empty() ? WhyBySource(comparer.by_source(), unbuilt) : request.by_source;
  }
  StoreChanges(context.store, changes);
  return changes;
}

}  // namespace assay
