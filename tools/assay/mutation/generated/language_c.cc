// C, C++ and CUDA. libclang finds the sites, and most mutants are switched on at run time in one build.
#include "tools/assay/mutation/generated/language.h"
#include "tools/assay/mutation/generated/list_sites.h"

namespace assay {
namespace {

std::string WhyNotRead(const records::MutantSource& file) {
  return fmt::format("is under an #if that libclang does not take{}",
                     file.problem.empty() ? "" : ", or in a unit that it cannot parse");
}

// A header is read in the units that include it.
std::string List(const ListRequest& request) {
  const Strings to_read =
      ChangedAndIncluders(request.root, request.candidates, {request.files.begin(), request.files.end()});
  return ListSites(request.context, request.root, to_read, request.gates, request.fresh);
}

}  // namespace

Language CLanguage() {
  return {.name = "C, C++ or CUDA",
          .parser = "libclang",
          .highlighted = "cpp",
          .comment_starts = {"//", "/*"},
          .block_start = "{",
          .needs_build = true,
          .owns = IsCode,
          .tooling_part = [](std::string_view /*path*/) { return std::string_view(); },
          .blanked = Blanked,
          .on_one_line = OnOneLine,
          .why_unread = WhyNotRead,
          .list = List,
          .run_stage = RunStage};
}

}  // namespace assay
