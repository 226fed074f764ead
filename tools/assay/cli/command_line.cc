#include <CLI/CLI.hpp>

#include "tools/assay/cli/subcommand.h"
#include "tools/assay/cli/syntax.h"

namespace assay {
namespace {

// The headings of --help.
constexpr const char* kSetUp = "Set up";
constexpr const char* kRunGates = "Run gates";
constexpr const char* kTestGates = "Check that gates can fail";
constexpr const char* kShowEvidence = "Put evidence in a pull request";
constexpr const char* kReview = "Review a pull request";
constexpr const char* kMeasure = "Measure hardware and kernels";
constexpr const char* kTrack = "Run nightly, and find what broke";
constexpr const char* kOther = "Other commands";

struct Row {
  const char* task;
  const char* name;
  std::unique_ptr<Subcommand> (*make)();
  const char* summary;
  const char* examples;
};

constexpr Row kSubcommands[] = {
    {kSetUp, "init", MakeInit, "Write an assay.toml for the project here", "assay init"},
    {kSetUp, "doctor", MakeDoctor, "Say what works on this machine, and how to get the rest", "assay doctor"},
    {kSetUp, "completions", MakeCompletions,
     "Print the script that makes a shell complete commands, flags, gates and lanes",
     "source <(assay completions bash)\n  assay completions fish | source"},
    {kRunGates, "run", MakeRun, "Build and run gates, and give each a verdict",
     "assay run --lane cpu\n  assay run --runner gtest -- build/bin/my_test"},
    {kRunGates, "list", MakeList, "Show gates and lanes", "assay list --lane gpu"},
    {kRunGates, "inputs", MakeInputs, "Show the inputs that gates are seen to read", "assay inputs --write attention"},
    {kRunGates, "judge", MakeJudge, "Give a verdict on a run that has already happened",
     "assay judge --runner gtest --exit-code 0 --log out.txt --report out.xml"},
    {kTestGates, "mutate", MakeMutate, "Put known defects back, and see whether the gates fail",
     "assay mutate --lane cpu\n  assay mutate --new short-copy --gate readback"},
    {kTestGates, "prove", MakeProve, "Show that a change's tests fail without the change", "assay prove --base main"},
    {kShowEvidence, "evidence", MakeEvidence, "Print the latest results as a block for a pull request",
     "assay evidence --update body.md"},
    {kShowEvidence, "status", MakeStatus, "Show what verify would say of the working tree, and run nothing",
     "assay status --base origin/main"},
    {kShowEvidence, "pr", MakePr, "Run what a branch lacks evidence for, and update the block in its pull request",
     "assay pr\n  assay pr --dry-run"},
    {kShowEvidence, "manifest", MakeManifest, "Write the file list that travels with a copy that has no history",
     "assay manifest"},
    {kReview, "verify", MakeVerify, "Check whether evidence speaks for a commit",
     "assay verify body.md --base origin/main"},
    {kReview, "audit", MakeAudit, "Find what a change does to loosen the gates", "assay audit --base origin/main"},
    {kReview, "attest", MakeAttest, "Sign a review of a commit's content, as a receipt for a pull request",
     "assay attest --sign ~/.ssh/id_ed25519 --verdict pass --ticket ENG-12"},
    {kReview, "labels", MakeLabels, "Decide a pull request's GPU labels",
     "assay labels body.md --base origin/main --label needs-gpu"},
    {kMeasure, "probe", MakeProbe, "Measure the hardware, with every card and the host held",
     "assay probe h2d --arm pinned,staged --out h2d.jsonl\n  assay probe nvread --help"},
    {kMeasure, "compare", MakeCompare, "Say whether something has become faster or slower",
     "assay compare base.jsonl new.jsonl\n  assay compare --run './old --decode' './new --decode'"},
    {kMeasure, "kernels", MakeKernels,
     "Say which kernels no gate launched and which a change altered, and hold spills to a ratchet",
     "assay kernels --launched\n  assay kernels --since main\n  assay kernels old/engine build/engine\n  assay kernels "
     "build/engine --ratchet spills.toml"},
    {kTrack, "nightly", MakeNightly, "Run a lane's gates, mutants and probes, or one shard of them",
     "assay nightly gpu --shard 2/4 --run-id 1041 --times history --out shards/2.jsonl"},
    {kTrack, "merge", MakeMerge, "Put shards together, and give the whole run a verdict",
     "assay merge shards --lane gpu --run-id 1041 --keep history"},
    {kTrack, "history", MakeHistory, "Find lanes that have not measured lately, and flaky gates and tests",
     "assay history\n  assay history ../history"},
    {kTrack, "bisect", MakeBisect, "Find the commit at which a gate began to fail, or became slower",
     "assay bisect attention --good v1.4 --test Attention.Causal\n  assay bisect decode --good HEAD~40 --slower"},
    {kOther, "records", MakeRecords, "Check a file of records", "assay records validate results.jsonl"},
    {kOther, "serve", MakeServe, "Be the far end of --on, which starts it by itself", "assay serve --identify"},
};

constexpr const char* kJsonHelp = "Print records and nothing else";

bool IsBareWord(const std::string& argument) { return !argument.starts_with('-'); }

Strings CommandNames() {
  Strings names;
  for (const Row& row : kSubcommands) {
    names.emplace_back(row.name);
  }
  return names;
}

void DeclareProgram(CLI::App& app, bool& json) {
  app.set_version_flag("--version", "assay " ASSAY_VERSION);
  app.footer(
      "Exit codes: 0 pass, 1 fail, 2 refused, 3 not measured, 70 a bug in assay.\n"
      "`assay COMMAND --help` shows a command's flags and an example.\n\n"
      "Example:\n  assay init && assay run && assay evidence");
  app.add_flag("--json", json, kJsonHelp);
  app.add_flag("--records-schema")->description("Print the JSON Schema of each kind of record");
  for (const Row& row : kSubcommands) {
    app.add_subcommand(row.name, row.summary)->group(row.task)->footer(fmt::format("Example:\n  {}", row.examples));
  }
  app.require_subcommand(0, 1);
}

// Removes `--` and the words after it, and returns those.
Strings TakeTrailing(Strings& arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  if (dashes == arguments.end()) {
    return {};
  }
  Strings trailing(dashes + 1, arguments.end());
  if (trailing.empty()) {
    throw Refused("no command follows `--`");
  }
  arguments.erase(dashes, arguments.end());
  return trailing;
}

// After the name of another program, --help is that program's too.
void AllowOtherFlags(CLI::App& command, const Strings& words) {
  command.allow_extras();
  if (!words.empty() && IsBareWord(words.front())) {
    command.set_help_flag();
  }
}

// Returns an exit code when the answer to --help or --version was all that was asked for.
std::optional<int> Parse(CLI::App& app, Strings arguments) {
  try {
    std::ranges::reverse(arguments);
    app.parse(arguments);
    return std::nullopt;
  } catch (const CLI::Success& asked) {
    return app.exit(asked);
  } catch (const CLI::ParseError& error) {
    throw Refused(fmt::format("{}; see --help", Printable(error.what())));
  }
}

// `words` are the arguments after the command's name, which is empty when there is none.
int ParseAndRun(const std::string& name, const Strings& words, Strings arguments) {
  CLI::App app("Runs gates, proves that they can fail, and binds their results to the content that they ran on.",
               "assay");
  bool json = false;
  DeclareProgram(app, json);
  if (name.empty()) {
    if (const std::optional<int> answered = Parse(app, std::move(arguments))) {
      return *answered;
    }
    throw Refused("name a command: " + Join(CommandNames()) + "; see --help");
  }

  const std::unique_ptr<Subcommand> command = std::ranges::find(kSubcommands, name, &Row::name)->make();
  CLI::App& flags = *app.get_subcommand(name);
  Options options(flags);
  command->Declare(options);
  options.Flag("--json", json, kJsonHelp);
  if (options.others != nullptr) {
    AllowOtherFlags(flags, words);
  }
  if (options.trailing != nullptr) {
    *options.trailing = TakeTrailing(arguments);
  }
  if (const std::optional<int> answered = Parse(app, std::move(arguments))) {
    return *answered;
  }
  if (options.others != nullptr) {
    *options.others = app.remaining(true);
  }
  Console console(json, name);
  return console.End(command->Run(console));
}

OptionSyntax SyntaxOf(const CLI::Option& option) {
  OptionSyntax syntax{.help = option.get_description(), .repeated = option.get_items_expected_max() > 1};
  if (option.get_items_expected_max() > 0) {
    syntax.placeholder = option.get_type_name();
  }
  for (const std::string& name : option.get_lnames()) {
    syntax.flags.push_back("--" + name);
  }
  for (const std::string& name : option.get_snames()) {
    syntax.flags.push_back("-" + name);
  }
  return syntax;
}

CommandSyntax SyntaxOf(const CLI::App& command) {
  CommandSyntax syntax{.name = command.get_name(), .summary = command.get_description()};
  for (const CLI::Option* option : command.get_options()) {
    syntax.options.push_back(SyntaxOf(*option));
  }
  return syntax;
}

}  // namespace

std::vector<CommandSyntax> ProgramSyntax() {
  CLI::App app;
  bool json = false;
  DeclareProgram(app, json);
  std::vector<CommandSyntax> commands = {SyntaxOf(app)};
  for (const Row& row : kSubcommands) {
    const std::unique_ptr<Subcommand> command = row.make();
    CLI::App& flags = *app.get_subcommand(row.name);
    Options options(flags);
    command->Declare(options);
    options.Flag("--json", json, kJsonHelp);
    commands.push_back(SyntaxOf(flags));
  }
  return commands;
}

void Options::Flag(const std::string& name, bool& value, const std::string& help) { app_.add_flag(name, value, help); }

void Options::Required(const std::string& name, const char* placeholder, std::string& value, const std::string& help) {
  app_.add_option(name, value, help)->type_name(placeholder)->required();
}

void Options::Optional(const std::string& name, const char* placeholder, std::optional<std::string>& value,
                       const std::string& help) {
  const auto set = [&value, name](const std::string& text) {
    if (text.empty()) {
      throw Refused(name + " is empty");  // Most likely a variable that is not set.
    }
    value = text;
  };
  app_.add_option_function<std::string>(name, set, help)->type_name(placeholder);
}

void Options::Repeated(const std::string& name, const char* placeholder, Strings& values, const std::string& help) {
  app_.add_option(name, values, help)->type_name(placeholder)->allow_extra_args(!name.starts_with('-'));
}

void Options::Number(const std::string& name, const char* placeholder, std::optional<double>& value, double least,
                     double most, const std::string& help) {
  const auto set = [&value, name, least, most](double number) {
    if (!(number >= least && number <= most)) {
      throw Refused(fmt::format("{} is from {:g} to {:g}", name, least, most));
    }
    value = number;
  };
  app_.add_option_function<double>(name, set, help)->type_name(placeholder);
}

void Options::Integer(const std::string& name, const char* placeholder, std::optional<int>& value, int least, int most,
                      const std::string& help) {
  const auto set = [&value, name, least, most](int number) {
    if (number < least || number > most) {
      throw Refused(fmt::format("{} is from {} to {}", name, least, most));
    }
    value = number;
  };
  app_.add_option_function<int>(name, set, help)->type_name(placeholder);
}

int RunCommandLine(Strings arguments) {
  const auto word = std::ranges::find_if(arguments, IsBareWord);
  const std::string name = word == arguments.end() ? "" : *word;
  if (word != arguments.end() && !Has(CommandNames(), name)) {
    throw Refused(Unknown("command", name, CommandNames()));
  }
  const Strings words(word == arguments.end() ? word : word + 1, arguments.end());
  const ResultFiles results(name, words);
  results.VoidEarlierResults();
  try {
    return ParseAndRun(name, words, std::move(arguments));
  } catch (...) {
    results.VoidPasses();
    throw;
  }
}

}  // namespace assay
