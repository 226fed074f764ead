// The content of the commit under verification, and how it differs from the tree that a result ran on.
//
// An author may commit a block beside the code. The files that a block says assay wrote are therefore taken out of the
// head's tree before the two are compared, if they still hold assay's writing. Many gates share one tree and one list
// of inputs, so each answer is worked out once.
#pragma once

#include "tools/assay/evidence/evidence.h"
#include "tools/assay/policy/listing.h"

namespace assay {

class HeadContent {
 public:
  // `removed` has the files that the change altered or removed. Everything must outlive this object.
  HeadContent(const Git& git, const Config& config, const Tree& tree, const Tree& removed, const Evidence& evidence);

  // Of the whole tree, with assay's own files.
  const InputIndex& inputs() const { return whole_->digests.inputs(); }
  std::string DigestOf(const Gate& gate) { return whole_->digests.Of(gate); }

  // Without the files that the result's block says assay wrote.
  std::string DigestAsOf(const GateResult& result, const Gate& gate) { return ViewOf(result).digests.Of(gate); }

  bool IsTreeOf(const GateResult& result);
  bool HasInputsOf(const GateResult& result, const Gate& gate);

  // The inputs of a gate of `config`, which may be another commit's, that changed after the run.
  const Strings& ChangedSince(const GateResult& result, const Config& config, const Gate& gate);

 private:
  struct View {
    View(const Config& config, Tree entries) : tree(std::move(entries)), digests(config, tree), lister(tree) {}
    Tree tree;
    Digests digests;
    Lister lister;
    std::string id;  // Empty until it is needed.
  };
  View& ViewOf(const GateResult& result);
  View& ViewWithout(const NameSet& written);

  const Git& git_;
  const Config& config_;
  const Tree& removed_;
  std::map<NameSet, View> views_;  // By the files that they leave out.
  View* whole_;

  // By the id of the tree that results ran on.
  std::map<std::string, records::EvidenceTree> listings_;
  std::map<std::string, NameSet> written_;
  std::map<std::tuple<std::string, const Config*, std::optional<Strings>>, Strings> changed_;
};

}  // namespace assay
