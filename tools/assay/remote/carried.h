// How the values of the sandbox travel. Each function names every field, so a new one does not compile until it
// travels.
#pragma once

#include "tools/assay/probe/run_probe.h"
#include "tools/assay/remote/wire.h"
#include "tools/assay/sandbox/sandbox.h"

namespace assay {

inline void Carry(WireWriter& wire, RunKey& key) { wire(key.Text()); }
inline void Carry(WireReader& wire, RunKey& key) {
  std::string text;
  wire(text);
  key = RunKey::Parse(text);
}

void Carry(auto& wire, Entry& entry) {
  auto& [path, mode, id] = entry;
  wire(path, mode, id);
}

void Carry(auto& wire, OverlayFile& file) {
  auto& [mode, bytes] = file;
  wire(mode, bytes);
}

void Carry(auto& wire, SandboxOptions& options) {
  auto& [kind, name, keep_cards] = options;
  wire(kind, name, keep_cards);
}

void Carry(auto& wire, TestFilter& filter) {
  auto& [tests, stop_at_failure, end_at_failure] = filter;
  wire(tests, stop_at_failure, end_at_failure);
}

void Carry(auto& wire, Limits& limits) {
  auto& [seconds, memory_bytes, processes, output_bytes, watch_memory] = limits;
  wire(seconds, memory_bytes, processes, output_bytes, watch_memory);
}

void Carry(auto& wire, SharedFile& file) {
  auto& [variable, bytes] = file;
  wire(variable, bytes);
}

// Its gate and its overlay travel beside it.
void Carry(auto& wire, RunRequest& request) {
  auto& [gate, overlay, filter, limits, logs, alone, clean_build, shared_file, earlier_pass, any_inputs, warm_python,
         strict, explain_strict, card_sharers] = request;
  wire(filter, limits, logs, alone, clean_build, shared_file, earlier_pass, any_inputs, warm_python, strict,
       explain_strict, card_sharers);
}

void Carry(auto& wire, TestResult& result) {
  auto& [gate, test, outcome, seconds, reason, parent] = result;
  wire(gate, test, outcome, seconds, reason, parent);
}

void Carry(auto& wire, Judgement& judgement) {
  auto& [verdict, reason, passed, failed, skipped, tests, never_ran, compile_error] = judgement;
  wire(verdict, reason, passed, failed, skipped, tests, never_ran, compile_error);
}

void Carry(auto& wire, Ending& ending) {
  auto& [kind, code, why, lost] = ending;
  wire(kind, code, why, lost);
}

// What was observed has been used up by the sandbox that observed it.
void Carry(auto& wire, Finished& finished) {
  auto& [ending, seconds, peak_bytes, peak_processes, observed] = finished;
  wire(ending, seconds, peak_bytes, peak_processes);
}

void Carry(auto& wire, Used& used) {
  auto& [unobserved, sources, programs, executable, toolchain, fetched, devices, ignored, is_beyond_inputs] = used;
  wire(unobserved, sources, programs, executable, toolchain, fetched, devices, ignored, is_beyond_inputs);
}

void Carry(auto& wire, CardUse& use) {
  auto& [unwatched, launches, own_kernels, peak_bytes, strict_seed, not_strict] = use;
  wire(unwatched, launches, own_kernels, peak_bytes, strict_seed, not_strict);
}

void Carry(auto& wire, RunResult& result) {
  auto& [stage, judgement, key, finished, used, card_use, why_not_reused, build, build_seconds, in_place, shared_card,
         command_compiles, may_be_stale, root, log, log_bytes, handed, created, shared_file] = result;
  wire(stage, judgement, key, finished, used, card_use, why_not_reused, build, build_seconds, in_place, shared_card,
       command_compiles, may_be_stale, root, log, log_bytes, handed, created, shared_file);
}

void Carry(auto& wire, ProbeRequest& request) {
  auto& [name, arguments, wait_s, seconds, flush_first] = request;
  wire(name, arguments, wait_s, seconds, flush_first);
}

void Carry(auto& wire, FinishedProbe& finished) {
  auto& [run, refused, log, seconds] = finished;
  auto& [records, claim, explained] = run;
  auto& [verdict, reason] = claim;
  wire(records, verdict, reason, explained, refused, log, seconds);
}

}  // namespace assay
