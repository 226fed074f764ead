// For the gates of evidence: a committed project whose gate fails or skips when a variable says so.
#pragma once

#include "gates/harness/support.h"
#include "tools/assay/evidence/block.h"

namespace assay::test {

inline constexpr const char* kH200 = "0, GPU-cccc, NVIDIA H200, 580.65, 9.0, 143771\n";

class Evidence : public InProject {
 public:
  Evidence() {
    Must(
        "mkdir kernels docs report; echo 1 >kernels/a.cu; echo 2 >kernels/b.cu; ln -s a.cu kernels/link; echo 1 "
        ">docs/a.md; echo 1 >report/r.py");
    Gate(Plain("test -z \"${FAIL-}\"; test -n \"${SKIP-}\" || echo ok") + "[evidence]\nignore = ['docs/**']");
    Commit();
  }
  void AddKeys(const std::string& keys) const { Replace("assay.toml", "[gate.g]\n", "[gate.g]\n" + keys + "\n"); }
  void AddSubmodule() const {
    Must(
        "git init -q $OUTSIDE/lib; (cd $OUTSIDE/lib; echo 1 >f; git add f; git commit -qm f); git submodule -q add "
        "$OUTSIDE/lib lib");
  }

  std::string Body() const { return ReadFile(outside() / "body"); }
  assay::Evidence Records() const { return BlockReader().Read(FindBlocks(Body()).at(0)); }

  // Evidence from a copy with no history, after `prepare` has run in it.
  void MakeEvidenceInACopy(const std::string& prepare = "") const {
    Must(
        "rm -rf $OUTSIDE/copy; mkdir $OUTSIDE/copy; tar -c --exclude=.git --exclude=.assay . | tar -x -C "
        "$OUTSIDE/copy; cd $OUTSIDE/copy\n" +
        prepare + "\nassay run || true; assay evidence >$OUTSIDE/body");
  }
};

}  // namespace assay::test
