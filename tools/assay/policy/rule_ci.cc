// Files that decide what CI runs, and with which rights. No rule can weigh a change to them.
#include "tools/assay/base/regex.h"
#include "tools/assay/policy/change.h"

namespace assay {
namespace {

Strings Rights(const std::string& workflow) {
  Regex grant(R"(^[^#]*(?:permissions *:|: *["']?(?:read|write)|pull_request_target|workflow_run|secrets))");
  Strings lines;
  for (const std::string_view line : Split(workflow, '\n')) {
    if (grant.Search(line)) {
      lines.emplace_back(Trim(line));
    }
  }
  return lines;
}

}  // namespace

void AuditCi(const AuditedChange& change, Concerns& concerns) {
  Strings patterns = change.before.audit.ci;
  patterns.insert(patterns.end(),
                  {"/.github/workflows/", "/.github/actions/", "/.gitlab-ci.yml", "/.circleci/", "/.buildkite/",
                   "/.ci/", "/ci/", "Jenkinsfile", "CODEOWNERS", "/azure-pipelines.yml"});
  for (const std::string& path : change.Changed(patterns, change.after.audit.ci)) {
    const bool workflow = path.starts_with(".github/workflows/");
    const Strings rights = workflow ? Rights(change.Text(change.files.after, path)) : Strings();
    if (workflow && rights != Rights(change.Text(change.files.before, path))) {
      concerns.push_back(
          {"workflow_permissions",
           path,
           "its permissions changed, and are now: " + (rights.empty() ? "the defaults" : Join(rights, "; ")),
           {},
           false});
    } else {
      concerns.push_back({"ci_changed", path, "it decides what CI runs", {}, false});
    }
  }
}

}  // namespace assay
