#include "tools/assay/kernels/device_code.h"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "tools/assay/base/hash.h"
#include "tools/assay/base/parallel.h"
#include "tools/assay/base/process.h"
#include "tools/assay/base/regex.h"
#include "tools/assay/kernels/symbols.h"

namespace assay {
namespace {

Captured Cuobjdump(Strings arguments, const fs::path& folder) {
  const std::optional<fs::path> program = FindProgram("cuobjdump", CurrentEnv(), ".");
  if (!program) {
    throw NotMeasured("cuobjdump is not on the PATH; it comes with the CUDA toolkit");
  }
  arguments.insert(arguments.begin(), *program);
  return Capture({arguments, folder});
}

std::vector<Kernel> ReadCubin(const fs::path& file) {
  const std::string bytes = ReadFile(file);
  std::vector<Kernel> kernels = KernelsOf(Cubin(bytes), [&] {
    Captured sass = Cuobjdump({"-sass", file}, file.parent_path());
    if (sass.code != 0) {
      throw NotMeasured("cuobjdump cannot disassemble: " + Printable(Cut(Trim(sass.err), 500)));
    }
    return std::move(sass.out);
  });
  for (Kernel& kernel : kernels) {
    kernel.arch = file.stem().extension().string().substr(1);  // NAME.1.sm_90.cubin
  }
  return kernels;
}

// By cuobjdump's headings: the binary itself, or members of an archive.
Strings LtoOnly(const fs::path& binary) {
  const Captured listed = Cuobjdump({fs::absolute(binary)}, ".");
  std::vector<std::pair<std::string, int>> files = {{binary.filename(), 0}};  // With their IR less their machine code.
  for (std::string_view line : Split(listed.out, '\n')) {
    files.back().second += line.starts_with("Fatbin nvvm code") ? 1 : line.starts_with("Fatbin elf code") ? -1 : 0;
    if (!Consume(line, "member ")) {
      continue;
    }
    line = Trim(line, ":");
    files.emplace_back(line.substr(line.rfind(':') + 1), 0);
  }
  Strings names;
  for (const auto& [name, surplus] : files) {
    if (surplus > 0) {
      names.push_back(Printable(name));
    }
  }
  return names;
}

// Several files may each hold a kernel of one name. Equal copies are one kernel; unequal ones count together, and
// in their order, so that it shows when two of them swap their code.
Kernel Merged(const std::vector<Kernel>& copies) {
  Kernel all = copies.front();
  if (std::ranges::count(copies, all.sha256, &Kernel::sha256) == std::ssize(copies)) {
    return all;
  }
  for (std::size_t i = 1; i < copies.size(); ++i) {
    all.sha256 = Sha256(all.sha256 + copies[i].sha256);
    all.registers = std::max(all.registers, copies[i].registers);
    all.spills += copies[i].spills;
    all.stack_bytes += copies[i].stack_bytes;
  }
  return all;
}

}  // namespace

DeviceCode ReadDeviceCode(const fs::path& binary) {
  Open(binary, O_RDONLY);
  const TempFolder folder;
  const Captured extracted = Cuobjdump({"-xelf", "all", "-xptx", "all", fs::absolute(binary)}, folder.path());
  if (extracted.code != 0 && !Contains(extracted.err, "does not contain device code")) {
    throw Refused(
        fmt::format("cuobjdump cannot read {}: {}", binary.string(), Printable(Cut(Trim(extracted.err), 500))));
  }

  Strings files = ListFolder(folder.path());
  std::ranges::stable_sort(files, {}, &std::string::size);  // So that NAME.10 follows NAME.9.
  std::vector<std::vector<Kernel>> found(files.size());
  std::vector<Strings> entries(files.size());
  try {
    ParallelFor(files.size(), Processors(), [&](std::size_t i, int) {
      if (files[i].ends_with(".cubin")) {
        found[i] = ReadCubin(folder.path() / files[i]);
      }
      if (!files[i].ends_with(".ptx")) {
        return;
      }
      const std::string ptx = ReadFile(folder.path() / files[i]);
      Regex entry(R"((?m)^[.a-z ]*\.entry\s+([\w$]+))");
      for (std::size_t at = 0; entry.Search(ptx, at); at = entry.End()) {
        entries[i].push_back(StableSymbol(entry.Group(1)));
      }
    });
  } catch (const Refused& error) {
    throw Refused(fmt::format("{}: {}", binary.string(), error.what()));
  }

  std::map<std::pair<std::string, std::string>, std::vector<Kernel>> copies;
  std::set<std::string> ptx_only;
  for (const Strings& names : entries) {
    ptx_only.insert(names.begin(), names.end());
  }
  for (const std::vector<Kernel>& kernels : found) {
    for (const Kernel& kernel : kernels) {
      copies[{kernel.symbol, kernel.arch}].push_back(kernel);
      ptx_only.erase(kernel.symbol);
    }
  }
  DeviceCode code{{}, {ptx_only.begin(), ptx_only.end()}, LtoOnly(binary)};
  for (const auto& [key, same] : copies) {
    code.kernels[key] = Merged(same);
  }
  return code;
}

}  // namespace assay
