// What a campaign has seen of one gate while other runs went on, and what follows for the gate's next runs.
#pragma once

namespace assay {

class Conduct {
 public:
  // Of runs without a change.
  void NotePassBesideOthers() { ++passes_; }
  void NoteFailure() { has_failed_ = true; }

  // A run failed beside others, and passed alone.
  void NoteClash() { clashes_ = true; }

  // The same, for a run with a change. A change that races or reads unwritten memory fails at random by itself, so a
  // gate with a clean record is only made to prove itself again.
  void NoteVanishedFailure() {
    if (has_failed_ || passes_ < kPassesToBeSteady) {
      NoteClash();
    }
    passes_needed_ = passes_ + kPassesToBeSteady;
  }

  bool clashes() const { return clashes_; }
  bool has_failed() const { return has_failed_; }
  // Whether other runs are known not to disturb it.
  bool IsSteady() const { return !clashes_ && !has_failed_ && passes_ >= passes_needed_; }

 private:
  // A gate that other runs disturb half of the time gets this far in one campaign of 256.
  static constexpr int kPassesToBeSteady = 8;

  int passes_ = 0;
  int passes_needed_ = kPassesToBeSteady;
  bool has_failed_ = false;
  bool clashes_ = false;
};

}  // namespace assay
