#include <CLI/CLI.hpp>

#include <charconv>
#include <new>

#include "engine/error.h"
#include "records/engine_kinds.h"
#include "records/startup.h"
#include "records/verdict.h"
#include "tools/model/command.h"

namespace model {
namespace {

CLI::Option* Add(CLI::App& app, const Option& option, bool* flag) {
  return app.add_flag(option.name, *flag, option.help);
}

CLI::Option* Add(CLI::App& app, const Option& option, std::string* text) {
  return app.add_option(option.name, *text, option.help)->capture_default_str();
}

CLI::Option* Add(CLI::App& app, const Option& option, std::vector<std::string>* texts) {
  return app.add_option(option.name, *texts, option.help)->allow_extra_args(false);
}

// CLI11's own conversion reads "010" as octal and lets "-1" wrap.
CLI::Option* Add(CLI::App& app, const Option& option, std::uint64_t* count) {
  const auto parse = [count, name = option.name](const std::string& text) {
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), *count);
    if (error != std::errc() || end != text.data() + text.size() || *count == 0) {
      throw records::Refused(fmt::format("{} takes a whole number from 1 up, not \"{}\"", name, text));
    }
  };
  CLI::Option* added = app.add_option_function<std::string>(option.name, parse, option.help)->type_name("N");
  return *count == 0 ? added : added->default_str(std::to_string(*count));
}

int RunCommand(const Command& command) {
  try {
    return command.run();
  } catch (const engine::Error& error) {
    if (error.Unmeasurable()) throw records::NotMeasured(error.what());
    if (error.fault() != engine::Fault::kGuardFailed) throw records::Refused(error.what());
    fmt::print(stderr, "assay-model: {}\n", error.what());
    return records::kExitFail;
  } catch (const std::bad_alloc&) {
    throw records::Refused("not enough memory for this input");
  }
}

int Run(int argc, char** argv) {
  const std::vector<Command> commands = {InspectCommand(),  TokenizeCommand(), PlanCommand(),  LogitsCommand(),
                                         GenerateCommand(), ParityCommand(),   CheckCommand(), CalibrateCommand()};
  CLI::App app("Reads, plans and runs GGUF models, as a reference for other engines.", "assay-model");
  app.footer("Example:\n  assay-model inspect model.gguf");
  app.require_subcommand(0, 1);
  for (const Command& command : commands) {
    CLI::App* sub = app.add_subcommand(command.name, command.summary);
    sub->footer(std::string("Example:\n  ") + command.example);
    for (const Option& option : command.options) {
      std::visit([&](auto* target) { return Add(*sub, option, target); }, option.target)
          ->required(option.required || option.name[0] != '-');
    }
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? records::kExitPass : records::kExitRefused;
  }
  for (const Command& command : commands) {
    if (app.got_subcommand(command.name)) return RunCommand(command);
  }
  throw records::Refused("name a subcommand\n" + app.help());
}

}  // namespace
}  // namespace model

int main(int argc, char** argv) {
  const auto kinds = records::KindsOf<records::GgufHeader, records::Placement, records::StepRates,
                                      records::StepPrediction, records::Parity>();
  return records::Main(argc, argv, kinds, [&] { return model::Run(argc, argv); });
}
