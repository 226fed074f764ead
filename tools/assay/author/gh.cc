#include "tools/assay/author/gh.h"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "tools/assay/base/process.h"
#include "tools/assay/base/redact.h"
#include "tools/assay/base/regex.h"

namespace assay {
namespace {

using nlohmann::json;

constexpr int kTimeoutSeconds = 120;
constexpr int kExitNoProgram = 127, kExitNeedsLogin = 4;

// gh refuses a field that it does not know, and those of Debian and Ubuntu lack baseRefOid.
constexpr const char* kFields = "number,url,state,body,baseRefName,headRefOid,isCrossRepository";

Captured CallGh(const fs::path& root, Strings arguments) {
  arguments.insert(arguments.begin(), "gh");
  Call call{.argv = std::move(arguments), .cwd = root, .timeout_s = kTimeoutSeconds};
  call.env.erase("GH_FORCE_TTY");  // These two would colour the JSON.
  call.env.erase("CLICOLOR_FORCE");
  call.env["GH_PROMPT_DISABLED"] = "1";
  return Capture(call);
}

Strings PrArguments(const char* verb, const std::string& which, const char* flag, const std::string& value) {
  return which.empty() ? Strings{"pr", verb, flag, value} : Strings{"pr", verb, which, flag, value};
}

// Returns its output.
std::string RequireSuccess(const Captured& ran, std::string_view action) {
  if (ran.code == 0) {
    return ran.out;
  }
  const std::string said = Printable(Cut(Redactor(CurrentEnv()).All(std::string(Trim(ran.err))), 500));
  if (ran.code == kExitNoProgram) {
    throw Refused("gh, the GitHub CLI, is not installed; install it, or paste the block that `assay evidence` prints");
  }
  if (ran.code == kExitNeedsLogin || Contains(said, "HTTP 401")) {
    throw Refused(fmt::format("gh is not logged in, so it could not {}; run `gh auth login`", action));
  }
  if (Contains(said, "no pull requests found") || Contains(said, "no open pull requests found")) {
    throw Refused(said + "; push the branch, and open one with `gh pr create`");
  }
  throw Refused(fmt::format("gh could not {}: {}", action, said.empty() ? fmt::format("exit {}", ran.code) : said));
}

json ParseObject(std::string_view text) {
  json object = json::parse(text, nullptr, false);
  if (!object.is_object()) {
    throw Refused("`gh pr view --json` printed no JSON object, but: " + Printable(Cut(Trim(text), 100)));
  }
  return object;
}

// Empty for a field that is absent, or is neither a text nor a number.
std::string TextOf(const json& object, const char* field) {
  const auto value = object.find(field);
  if (value == object.end()) {
    return "";
  }
  return value->is_string() ? value->get<std::string>() : value->is_number() ? value->dump() : "";
}

}  // namespace

PullRequest ParsePullRequest(std::string_view text) {
  const json object = ParseObject(text);
  const auto body = object.find("body");
  if (body == object.end() || !(body->is_string() || body->is_null())) {
    throw Refused("`gh pr view --json` did not give the pull request's body");
  }
  PullRequest pull{.number = TextOf(object, "number"),
                   .state = TextOf(object, "state"),
                   .body = TextOf(object, "body"),
                   .base_branch = TextOf(object, "baseRefName"),
                   .head_commit = TextOf(object, "headRefOid"),
                   .from_fork = object.value("isCrossRepository", json()) == true};
  const std::string url = TextOf(object, "url");
  if (Regex parts(R"(^https?://([^/]+)/([^/]+/[^/]+)/pull/\d+)"); parts.Search(url)) {
    pull.host = parts.Group(1);
    pull.repository = parts.Group(2);
  }
  return pull;
}

std::size_t CountCharacters(std::string_view text) {
  const auto starts_character = [](char byte) { return (static_cast<unsigned char>(byte) & 0xC0) != 0x80; };
  return static_cast<std::size_t>(std::ranges::count_if(text, starts_character));
}

PullRequest Gh::View(const std::string& which) const {
  PullRequest pull = ParsePullRequest(
      RequireSuccess(CallGh(root_, PrArguments("view", which, "--json", kFields)), "read the pull request"));
  if (pull.state == "CLOSED" || pull.state == "MERGED") {
    throw Refused(fmt::format("{} is {}; {}", pull.Title(), pull.state == "MERGED" ? "merged" : "closed",
                              pull.state == "MERGED" ? "open another with `gh pr create`" : "`gh pr reopen` opens it"));
  }
  return pull;
}

Strings Gh::Comments(const PullRequest& pull) const {
  const json object = ParseObject(RequireSuccess(
      CallGh(root_, PrArguments("view", pull.number, "--json", "reviews,comments")), "read the reviews"));
  Strings texts;
  for (const char* field : {"reviews", "comments"}) {
    for (const json& item : object.value(field, json())) {
      texts.push_back(TextOf(item, "body"));
    }
  }
  return texts;
}

void Gh::SetBody(const PullRequest& pull, const std::string& body) const {
  const TempFolder folder(scratch_);
  const std::string file = folder.path() / "body.md";
  WriteAtomic(file, body);
  Captured ran = CallGh(root_, PrArguments("edit", pull.number, "--body-file", file));
  // The gh of Debian and Ubuntu asks for classic projects before any edit, which GitHub now refuses.
  if (ran.code != 0 && Contains(ran.err, "Projects (classic)") && !pull.repository.empty()) {
    ran = CallGh(root_, {"api", "--hostname", pull.host, "--method", "PATCH",
                         fmt::format("repos/{}/pulls/{}", pull.repository, pull.number), "--field", "body=@" + file});
  }
  RequireSuccess(ran, "edit the pull request");
}

}  // namespace assay
