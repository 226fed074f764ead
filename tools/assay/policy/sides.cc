#include "tools/assay/policy/sides.h"

#include "tools/assay/tree/workspace.h"

namespace assay {
namespace {

Side ReadSide(const Git& git, const std::string& commit) {
  std::optional<Config> config = ConfigAt(git, commit);
  const bool has_config = config.has_value();
  return {commit, std::move(config).value_or(Config()), has_config};
}

std::string ConfigEntry(const Git& git, const std::string& commit) {
  return git.Run({"ls-tree", commit, "--", kConfigName});
}

Config LastReadableConfig(const Git& git, const std::string& commit, const std::string& problem) {
  const std::string edits = git.Run({"rev-list", "--first-parent", commit, "--", kConfigName});
  for (const std::string_view edit : Split(edits, '\n')) {
    try {
      return ReadSide(git, std::string(edit)).config;
    } catch (const Refused&) {
      continue;
    }
  }
  if (Trim(git.Run({"rev-parse", "--is-shallow-repository"})) == "true") {
    throw Refused(problem + "; fetch more history, so that the config before it can stand in");
  }
  return Config();
}

}  // namespace

Sides ReadSides(const Git& git, const std::string& head, const std::optional<std::string>& base) {
  Sides sides{ReadSide(git, git.Commit(head))};
  if (!base) {
    return sides;
  }
  const std::string tip = git.Commit(*base);
  if (const std::optional<std::string> fork = git.MergeBase(tip, sides.head.commit)) {
    try {
      sides.fork = ReadSide(git, *fork);
    } catch (const Refused& error) {
      sides.unreadable = error.what();
      sides.fork = Side{*fork, LastReadableConfig(git, *fork, sides.unreadable), true};
    }
  }
  const bool same_config =
      sides.fork && (sides.fork->commit == tip || ConfigEntry(git, sides.fork->commit) == ConfigEntry(git, tip));
  sides.base = same_config ? *sides.fork : ReadSide(git, tip);
  sides.base->commit = tip;
  return sides;
}

}  // namespace assay
