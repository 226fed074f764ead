// The kinds of signatures, reviews and kernels.
#pragma once

#include "records/record.h"
#include "records/verdict.h"

namespace records {

struct PayloadSignature {
  static constexpr KindName kKind{"payload_signature", 1, "The last line of a signed payload, over all before it."};
  std::string key, signature;

  FieldList Fields() {
    return {{"key", &key, "The key's SHA256 fingerprint, as ssh-keygen prints it."},
            {"signature", &signature, "What ssh-keygen -Y sign wrote."}};
  }
};

enum class Purpose { kEvidence, kReview };
constexpr std::array<std::string_view, 2> Names(Purpose) { return {"evidence", "review"}; }

enum class Trust { kTrusted, kWithdrawn, kUnknown, kInvalid, kUnchecked };
constexpr std::array<std::string_view, 5> Names(Trust) {
  return {"trusted", "withdrawn", "unknown", "invalid", "unchecked"};
}

struct SignatureStatus {
  static constexpr KindName kKind{"signature_status", 1, "Whose word one signed block or receipt is."};
  Purpose purpose = Purpose::kEvidence;
  Trust status = Trust::kUnchecked;
  std::string key, signer, reason;

  FieldList Fields() {
    return {{"purpose", &purpose, "What was signed."},
            {"status", &status, "Only a trusted signature supports a pass."},
            {"key", &key, "The key's SHA256 fingerprint."},
            {"signer", &signer, "The first name of the key's holder in the allowed-signers file."},
            {"reason", &reason, "Why it is not trusted."}};
  }
};

struct ReviewReceipt {
  static constexpr KindName kKind{"review_receipt", 1, "One reviewer's verdict on one content."};
  Verdict verdict = Verdict::kNotMeasured;
  std::string tree, commit;
  std::vector<std::string> must_fix, notes, closes, tickets;
  std::int64_t made_us = 0;

  FieldList Fields() {
    return {{"verdict", &verdict, "pass or fail."},
            {"tree", &tree, "SHA-256 of every file's path, mode and blob id. The verdict holds for this alone."},
            {"commit", &commit, "The commit that had this tree, for people."},
            {"must_fix", &must_fix, "Findings that block until a receipt closes them."},
            {"notes", &notes, "Findings that block nothing."},
            {"closes", &closes, "The ids of must-fix findings that are settled."},
            {"tickets", &tickets, "The tickets that the review covers."},
            {"made_us", &made_us, "When it was made, in microseconds since 1970 UTC."}};
  }
};

struct ReviewStatus {
  static constexpr KindName kKind{"review_status", 1, "Whether the receipts pass some content."};
  Verdict verdict = Verdict::kNotMeasured;
  std::int64_t quorum = 0;
  std::vector<std::string> passed, dissenting, open;
  std::string reason;

  FieldList Fields() {
    return {{"verdict", &verdict, "fail for a dissent or an open must-fix; not_measured short of the quorum."},
            {"quorum", &quorum, "The distinct signers that are needed."},
            {"passed", &passed, "The signers whose latest verdict on this content is a pass."},
            {"dissenting", &dissenting, "Those whose latest is a fail."},
            {"open", &open, "Each open must-fix, as 'ID (SIGNER): TEXT'."},
            {"reason", &reason, "The verdict in words."}};
  }
};

struct ShadowVerdict {
  static constexpr KindName kKind{"shadow_verdict", 1, "What `assay verify` would have said without --shadow."};
  std::string head;
  Verdict verdict = Verdict::kNotMeasured;
  std::int64_t exit_code = kExitNotMeasured;
  std::string reason;

  FieldList Fields() {
    return {{"head", &head, "The commit that was checked."},
            {"verdict", &verdict, "Over gates, signatures and reviews; not_measured after a refusal."},
            {"exit_code", &exit_code, "The exit code that it would have had."},
            {"reason", &reason, "The totals, or the refusal."}};
  }
};

struct GeneratedSurvivor {
  static constexpr KindName kKind{"generated_survivor", 1,
                                  "A generated mutant that lived, as a block shows it. It decides nothing."};
  std::string file;
  std::int64_t line = 0;
  std::string mutator, outcome, change;

  FieldList Fields() {
    return {{"file", &file, "Its file."},
            {"line", &line, "Its line."},
            {"operator", &mutator, "The operator that made it."},
            {"outcome", &outcome, "survived or not_reached."},
            {"change", &change, "The lines that it changes, as a short unified diff with no header."}};
  }
};

enum class KernelChange { kIdentical, kChanged, kAdded, kMissing, kListed };
constexpr std::array<std::string_view, 5> Names(KernelChange) {
  return {"identical", "changed", "added", "missing", "listed"};
}

struct KernelStatus {
  static constexpr KindName kKind{"kernel_status", 1, "One kernel for one architecture, in two binaries or in one."};
  KernelChange status = KernelChange::kListed;
  std::string kernel, symbol, arch, code_sha256;
  std::int64_t registers = -1, spills = -1, stack_bytes = -1;
  std::int64_t base_registers = -1, base_spills = -1, base_stack_bytes = -1;
  bool over_ratchet = false;

  FieldList Fields() {
    return {{"status", &status, "listed when there is no base."},
            {"kernel", &kernel, "Its name, demangled."},
            {"symbol", &symbol, "Its mangled name, without what depends on the build's folder."},
            {"arch", &arch, "Such as sm_90."},
            {"code_sha256", &code_sha256, "Of its code, its launch attributes and the data that it reaches."},
            {"registers", &registers, "For each thread. This and the next two are -1 for a missing kernel."},
            {"spills", &spills, "Instructions that spill or refill a register."},
            {"stack_bytes", &stack_bytes, "Local memory for each thread: spills and local arrays."},
            {"base_registers", &base_registers, "In the base. This and the next two are -1 where it has none."},
            {"base_spills", &base_spills, "In the base."},
            {"base_stack_bytes", &base_stack_bytes, "In the base."},
            {"over_ratchet", &over_ratchet, "Whether its spills or stack exceed what the ratchet allows."}};
  }
};

struct KernelSummary {
  static constexpr KindName kKind{"kernel_summary", 1, "The totals of one run of `assay kernels`."};
  Verdict verdict = Verdict::kNotMeasured;
  std::string reason, binary, sha256, base_sha256;
  std::int64_t kernels = 0, identical = 0, changed = 0, added = 0, missing = 0, spills = 0;

  FieldList Fields() {
    return {{"verdict", &verdict, "fail over the ratchet; not_measured when a kernel has PTX alone."},
            {"reason", &reason, "The totals in words, and why it is not a pass."},
            {"binary", &binary, "The new binary's file name."},
            {"sha256", &sha256, "Of the new binary."},
            {"base_sha256", &base_sha256, "Of the base; empty when there is none."},
            {"kernels", &kernels, "In the new binary, once for each architecture."},
            {"identical", &identical, "Kernels with that status."},
            {"changed", &changed, "Kernels with that status."},
            {"added", &added, "Kernels with that status."},
            {"missing", &missing, "Kernels with that status."},
            {"spills", &spills, "Over all kernels of the new binary."}};
  }
};

inline std::vector<Kind> TrustKinds() {
  return KindsOf<PayloadSignature, SignatureStatus, ReviewReceipt, ReviewStatus, ShadowVerdict, GeneratedSurvivor,
                 KernelStatus, KernelSummary>();
}

}  // namespace records
