// assay-model as a user runs it: arguments, output and exit codes.
#include <gmock/gmock.h>

#include <algorithm>

#include "engine/parity/budget.h"
#include "engine/parity/npy.h"
#include "fixtures/models.h"
#include "fixtures/program.h"
#include "fixtures/scratch.h"
#include "records/engine_kinds.h"

namespace model {
namespace {

using fixtures::Contents;
using testing::ContainsRegex;
using testing::HasSubstr;
using Words = std::vector<std::string>;

std::string Golden(const std::string& name) { return ASSAY_GOLDENS "/" + name; }

class ModelCli : public testing::Test {
 protected:
  // What it prints: standard error for a refusal, which must print nothing else.
  static std::string Run(Words arguments, int exit_code = 0) {
    arguments.insert(arguments.begin(), ASSAY_MODEL);
    const fixtures::Finished run = fixtures::RunProgram(arguments);
    EXPECT_EQ(run.exit_code, exit_code) << testing::PrintToString(arguments) << run.out << run.err;
    if (exit_code != 2) return run.out;
    EXPECT_EQ(run.out, "");
    return run.err;
  }

  std::string Model(const std::string& name) const {
    fixtures::BuildModel(fixtures::FindModel(name)).Write(scratch_.Path(name));
    return scratch_.Path(name);
  }

  std::string GoldenTokens(const std::string& name) const {
    std::string text = "\xEF\xBB\xBF";
    for (const int id : engine::ReadNpy<std::int32_t>(Golden(name + "/tokens.npy")).values)
      text += std::to_string(id) + "\r\n";
    return scratch_.Write("tokens.txt", text);
  }

  fixtures::Scratch scratch_;
  const std::string out_ = scratch_.Path("out.npy");
};

TEST_F(ModelCli, EveryHelpHasAnExample) {
  for (const std::string name : {"inspect", "tokenize", "plan", "logits", "generate", "parity", "check", "calibrate"}) {
    EXPECT_THAT(Run({name, "--help"}), HasSubstr("Example:\n  assay-model " + name));
    EXPECT_THAT(Run({name}, 2), HasSubstr("required"));
  }
}

TEST_F(ModelCli, InspectListsAndRecords) {
  const std::string file = Model("deepseek-v3");
  EXPECT_THAT(Run({"inspect", file}), ContainsRegex("blk.60.ffn_up_exps.weight +Q4_K +.7168, 2048, 256. +1.97 GiB"));
  EXPECT_EQ(records::Read<records::GgufHeader>(Run({"inspect", file, "--json"})).architecture, "deepseek2");
}

TEST_F(ModelCli, TokenizePrintsOneLine) {
  const std::string vocabulary = Golden("tokenizer/hf-llama-3.json");
  const std::string text = scratch_.Write("text", "\xEF\xBB\xBF<s><tool>");
  EXPECT_EQ(Run({"tokenize", vocabulary, "--text-file", text}), "3 1 4 2\n");
  EXPECT_EQ(Run({"tokenize", vocabulary, "--text-file", text, "--no-bos"}), "1 4\n");
  EXPECT_THAT(Run({"tokenize", vocabulary, "--text-file", text, "--no-bos", "--no-special"}),
              ContainsRegex("^([0-9]{2,} )+4\n$"));
  EXPECT_EQ(Run({"tokenize", vocabulary, "--text-file", scratch_.Write("empty", ""), "--no-bos"}), "\n");
  EXPECT_THAT(
      fixtures::RunProgram({ASSAY_MODEL, "tokenize", vocabulary, "--text-file", scratch_.Write("dos", "a\r\n")}).err,
      HasSubstr("CRLF"));
  EXPECT_THAT(Run({"tokenize", Model("llama-dense"), "--text-file", text}, 2), HasSubstr("tokenizer model \"none\""));
}

TEST_F(ModelCli, PlanPrintsATableHoweverSizesAreTyped) {
  for (const fixtures::ModelSpec& spec : fixtures::RealGeometries()) {
    const std::string file = Model(spec.name);
    const std::string table =
        Run({"plan", file, "--card", "24GiB", "--tier", "12GiB", "--tier", "8GiB", "--host", "64GiB"});
    EXPECT_THAT(
        table,
        ContainsRegex(
            "device +budget +reserve +dense +KV +arena +experts +scratch +free +experts held\nstage +24.00 GiB"));
    EXPECT_THAT(table, ContainsRegex("\ntier 1 +12.00 GiB.*\ntier 2 +8.00 GiB.*\nhost +64.00 GiB.*\nnvme"));
    EXPECT_EQ(Run({"plan", "--card", "24G", "--tier", "12 gb", "--tier", "8192m", file, "--host", "64 GB"}), table);
  }
}

TEST_F(ModelCli, PlansAdviceIsRight) {
  const std::string file = Model("gpt-oss-120b");
  EXPECT_THAT(Run({"plan", file, "--card", "24G"}), HasSubstr("With --host 37GiB none would be"));
  EXPECT_THAT(Run({"plan", file, "--card", "24G", "--host", "36G"}), HasSubstr("read from NVMe"));
  EXPECT_THAT(Run({"plan", file, "--card", "24G", "--host", "37G"}), HasSubstr("Everything is in memory"));
}

TEST_F(ModelCli, PlanRefusesByName) {
  const std::string file = Model("deepseek-v3");
  EXPECT_THAT(Run({"plan", file, "--card", "8G"}, 2), ContainsRegex("stage needs 11.* dense 9.*--context"));
  EXPECT_THAT(Run({"plan", file, "--card", "24G", "--tier", "big"}, 2), HasSubstr("--tier: \"big\" is not a size"));
  EXPECT_THAT(Run({"plan", file, "--card", "24G", "--batch", "0"}, 2), HasSubstr("--batch takes"));
  EXPECT_THAT(Run({"plan", file, "--card", "24G", "--context", "18446744073709551615"}, 2), HasSubstr("overflow"));
  EXPECT_THAT(Run({"plan", Model("llama-dense"), "--card", "24G", "--tier", "12G"}, 2), HasSubstr("dense model"));
}

TEST_F(ModelCli, PlanPredictsFromTheLastRates) {
  const std::string file = Model("deepseek-v3");
  const auto plan = [&](const std::string& rates) {
    return Words{"plan",  file, "--card", "24G", "--nodes", "2", "--probes", scratch_.Write("rates.jsonl", rates),
                 "--json"};
  };
  const std::string slow = records::Write(records::StepRates{900, 50, 3, 10, 20000, 5000});
  const std::string fast = records::Write(records::StepRates{900, 50, 6, 10, 20000, 5000});
  const auto step = [&](const std::string& rates) {
    const std::string out = Run(plan(rates));
    EXPECT_EQ(records::Read<records::Placement>(out.substr(0, out.find('\n'))).budget_bytes, 24LL << 30);
    return records::Read<records::StepPrediction>(out.substr(out.rfind('{')));
  };
  EXPECT_EQ(step(slow).overhead_ns, 61 * 20000);
  EXPECT_EQ(step("\xEF\xBB\xBF" + slow + "\r\n\r\n" + fast + "\r\n" + records::Write(records::Parity())).nvme_ns,
            step(slow).nvme_ns / 2);
  EXPECT_THAT(Run(plan(slow + "\n{\"kind\""), 2), HasSubstr("rates.jsonl:2: "));
  EXPECT_THAT(Run(plan(records::Write(records::StepRates{-1})), 2), HasSubstr("-1 GB/s is not a rate"));
  EXPECT_THAT(Run(plan(""), 2), HasSubstr("no step_rates record"));
  const std::string disturbed = records::WithField(fast, "verdict", "not_measured");
  EXPECT_EQ(Run(plan(slow + "\n" + disturbed), 3), "");
  EXPECT_EQ(step(disturbed + "\n" + slow).nvme_ns, step(slow).nvme_ns);
}

TEST_F(ModelCli, LogitsPassParityAndCheck) {
  const std::string file = Model("llama-moe");
  const std::string tokens = GoldenTokens("llama-moe");
  const std::string golden = Golden("llama-moe/logits.npy");
  const std::string routing = scratch_.Path("routing.npy");
  Run({"logits", file, "--tokens", tokens, "--out", out_, "--routing-out", routing});
  EXPECT_THAT(Run({"parity", out_, golden}), testing::EndsWith("\npass\n"));
  Run({"logits", file, "--tokens", tokens, "--out", out_, "--backend", "cpu", "--routing", routing});
  EXPECT_EQ(records::Read<records::Parity>(Run({"parity", out_, golden, "--budget", "int8", "--json"})).positions, 72);
  EXPECT_THAT(Run({"parity", out_, golden}, 1), HasSubstr("fail: position 0: the difference"));
  EXPECT_THAT(Run({"check", file, Golden("llama-moe")}), ContainsRegex("llama.cpp 9222.*rerouted +0 .*pass"));
  EXPECT_THAT(Run({"check", file, Golden("llama-moe"), "--backend", "cpu"}, 1), HasSubstr("fail: position 0"));
  EXPECT_THAT(Run({"check", file, Golden("llama-dense")}, 2), HasSubstr("is stale"));
}

TEST_F(ModelCli, ParityRefusesOtherShapesAndDoesNotPassNothing) {
  engine::WriteNpy(out_, engine::Array<float>{{0, 96}});
  EXPECT_THAT(Run({"parity", out_, Golden("llama-moe/logits.npy")}, 2), HasSubstr("[0, 96] and [72, 96]"));
  EXPECT_THAT(Run({"parity", out_, out_}, 3), HasSubstr("not_measured: there are no positions"));
}

TEST_F(ModelCli, CalibrateAddsRowsThatTheDeviceThenPassesBy) {
  const std::string mine = "# Mine\r\n[deep]\r\nmax_kl = 1\r\nmeasurement = 'earlier'";
  const std::string file = scratch_.Write("budgets.toml", mine);
  const Words calibrate = {"calibrate", "--backend", "cpu", "--seeds", "3", "--model", "llama-dense", "--out", file};
  const std::string name = engine::DeviceBudgetName("float", "llama", "cpu");
  EXPECT_THAT(Run(calibrate), HasSubstr("cpu against float, 3 models of 2 layers: difference "));
  const std::string written = Contents(file);
  EXPECT_THAT(written, testing::StartsWith(mine + "\n"));
  EXPECT_LT(engine::BuiltInBudgets().WithFile(file).Find(name).max_difference, 1e-4);
  EXPECT_THAT(Run({"check", Model("llama-dense"), Golden("llama-dense"), "--backend", "cpu", "--budgets", file,
                   "--budget", name}),
              HasSubstr(name + ", from cpu against float"));
  EXPECT_EQ(Run(calibrate), "");
  EXPECT_EQ(Contents(file), written);
}

TEST_F(ModelCli, CalibrateRefusesByNameAndLosesNothing) {
  const std::string notes = scratch_.Write("notes.txt", "my notes");
  EXPECT_THAT(Run({"calibrate", "--backend", "cpu", "--out", notes}, 2), HasSubstr("notes.txt: line 1: "));
  EXPECT_EQ(Contents(notes), "my notes");
  EXPECT_THAT(Run({"calibrate", "--backend", "cpu", "--seeds", "1", "--out", out_}, 2), HasSubstr("--seeds is from 3"));
  EXPECT_THAT(Run({"calibrate", "--backend", "reference", "--out", out_}, 2), HasSubstr("measured against"));
  EXPECT_THAT(Run({"calibrate", "--backend", "gpu", "--out", out_}, 2), HasSubstr("unknown back end"));
  EXPECT_THAT(Run({"calibrate", "--backend", "cpu", "--model", "x", "--out", out_}, 2),
              HasSubstr("known: llama-dense"));
}

TEST_F(ModelCli, ARefusedRunLosesNothing) {
  const std::string file = Model("llama-dense");
  const std::string before = Contents(file);
  const std::string tokens = scratch_.Write("tokens", "1 2");
  scratch_.Write("out.npy", "earlier");
  EXPECT_THAT(Run({"logits", file, "--tokens", scratch_.Write("bad", "1 96"), "--out", out_}, 2),
              HasSubstr("token id 96"));
  EXPECT_THAT(Run({"logits", file, "--tokens", tokens, "--out", out_, "--backend", "gpu"}, 2),
              HasSubstr("unknown back end"));
  EXPECT_EQ(Run({"logits", file, "--tokens", tokens, "--out", out_, "--backend", "cuda"}, 3), "");
  EXPECT_THAT(Run({"logits", Model("gpt-oss-120b"), "--tokens", tokens, "--out", out_}, 2),
              HasSubstr("unknown architecture \"gpt-oss\""));
  EXPECT_THAT(Run({"logits", file, "--tokens", tokens, "--out", scratch_.Path("./llama-dense")}, 2),
              HasSubstr("would replace"));
  EXPECT_THAT(Run({"logits", Model("llama-moe"), "--tokens", tokens, "--out", scratch_.Path("new"), "--routing-out",
                   scratch_.Path("./new")},
                  2),
              HasSubstr("would replace"));
  EXPECT_EQ(Contents(out_), "earlier");
  EXPECT_TRUE(Contents(file) == before);
}

TEST_F(ModelCli, GenerateFollowsTheHighestLogitAndStopsAtTheEnd) {
  using engine::gguf::Value;
  engine::gguf::Draft draft = BuildModel(fixtures::FindModel("llama-dense"));
  std::vector<Value> pieces;
  for (char c = ' '; pieces.size() < 96; ++c) pieces.push_back(Value::Text(c == ' ' ? "\u2581" : std::string(1, c)));
  draft.Set("tokenizer.ggml.model", Value::Text("llama"));
  draft.Set("tokenizer.ggml.tokens", Value::Array(engine::gguf::ValueType::kString, pieces));
  draft.Set("tokenizer.ggml.eos_token_id", Value::Integer(4294967295));
  const std::string file = scratch_.Path("talker.gguf");
  draft.Write(file);
  const std::string text = Run({"generate", file, "--prompt", "Hi", "--max-tokens", "3"});
  ASSERT_EQ(text.size(), 6U);

  const std::string ids = Run({"tokenize", file, "--text-file", scratch_.Write("text", text.substr(0, 4))});
  Run({"logits", file, "--tokens", scratch_.Write("ids", ids), "--out", out_});
  const std::vector<float> logits = engine::ReadNpy<float>(out_).values;
  EXPECT_EQ(std::max_element(logits.end() - 96, logits.end()) - (logits.end() - 96), text[4] - ' ');

  draft.Set("llama.context_length", Value::Integer(5));  // BOS, a space, the prompt and one more.
  draft.Write(file);
  EXPECT_EQ(Run({"generate", file, "--prompt", "Hi"}), text.substr(0, 4) + "\n");
  draft.Set("tokenizer.ggml.eos_token_id", Value::Integer(text[2] - ' '));
  draft.Write(file);
  EXPECT_EQ(Run({"generate", file, "--prompt", "Hi"}), "Hi\n");
}

}  // namespace
}  // namespace model
