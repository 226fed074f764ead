// Blocks and receipts in the wild are checked against these renderings, so they are fixed.
#include <gmock/gmock.h>

#include "records/generated_kinds.h"
#include "tools/assay/evidence/block.h"
#include "tools/assay/evidence/old_tables.h"
#include "tools/assay/evidence/receipt.h"

namespace assay {
namespace {

Evidence Read(const std::string& text) {
  Evidence evidence;
  BlockReader().ReadAll(text, "body", evidence);
  return evidence;
}

TEST(Stored, ABlockOfVersionOneAndAReceiptOpen) {
  const Evidence evidence = Read(R"(<!-- assay-evidence begin 1 -->

### assay evidence: 1 pass

| Gate | Verdict | Tests | Card | Driver | Build | Mutants | Command |
|---|---|---|---|---|---|---|---|
| `g` | pass | 1 passed | | | none | | `echo ok` |

<!-- assay-evidence payload
eNqtU8Fu2zAMvfcrBp+DQpIlWcqvDENAUVQixLEDSW43FP33UU5bdPfdqEeaj3x8fhuueYnDcThDo1Ohus1tOAwvVGpel+EoD3um
FzzgmLHx6w61MlAIai8bOO4Qxf2TBHnuoTgM9Zrv94/4AZ8a1VaH489fX9nvUNmWhUqnmCEv3BfX2w32GQkv64/1yhj9zu2Ea6QH
B+G6RP5ePAspvZNSjsyWl1wv3HzjjJy8U04Ka62yo7WHIeYzk3JXpaSWIpLCkIR346gkWhwD6uR9QDFRdCkwMNnJcg0IcKOJCa02
3tvA40TqZG1XbAhWT84oR0J5E7TT2mowSRmPciIyQTmNPlEUXDFORkxp9IFcikwm3Mj9WqEuOXrFTGZ0GMwEKgDxYtGLSbvoFTCD
tl5GDDiBDNqAJn6OwlhnpRGeOy1Qyvra9U8wVzoMYctz13JZF9qFJNwahJlO9QLKWE6B0D4FPRmjWQgWhkgbRSa6KdnRWQjBjpAm
jAjkMYqI3id0vE/ANJruhbKeC9w+Tpr47B8hQokPu/BZ79vurC5gyS/70Tme2VP0NW+hrX4bf1taAbx2ZG/HBmyfj3k99w7vT2+f
pqaXHGlBOu2C/mvr/6fxHdqlrzfwDwB/ntt6mxmt+cw+rgMPdgH2Ye3Kao1SIiAraL3HxCpaBMHlryW3Rkvf5P3pL2N5FKo=
sha256 c5c3c2236b38c2e1f9217f1c45466f8fbd1a9fc8600766c3d288fb149d2ed8c3
assay-evidence end -->
<!-- assay-receipt begin 1 -->

### assay review: fail

- Content `c92835538cb5`, as in commit `e24cae855497`
- **Must fix** `52a63ad1`: `` tail `x` ``
- Ticket `A-1`

Signed with the key `SHA256:LbkduiTaWcYqBBmZF2fRiD50Rxj8X11hPbcKGsGGjkM`. `assay verify` checks that, and says whose it is.

<!-- assay-receipt payload
eNptUNtuozAUfO9XRH5uVWwwmEj7QC4lKAlNCbluVqmxneBCIAFyrfrvayJ1V1rtSJbmjOeMjuYTJDLjoAkKcZLivC4EE3JfgUdw
EkUp8ww04Z1zySpl21CZqs+qEEJNzEZEx1gnLMIWRREVEOrc1iyDcBtRIjTDtCFnEbMojAxMDaFGXcMmMSHWbJXE8t1O1skCGYwK
grFhW5wbiBEqDGpzS6cbiwvINtSmJt6ond2xrNYbeQHNn6BSBzXeL+/g1yPI8kqUSlSUpXn5zSvJElHVA3CeYG3cUS7WR6VAyyaI
QM3SsWFAjL8ePr8L2dNrmlO+LuU2o9WxEP90koirco17DsJmcxAl/ChDOmOLQ6u1W76gTSA7WAsuH2QOYTyKWN8tXfcjGaqYv5FN
8FSj1XU9vzEe9xpjz/WdcBJ07/oqm0Dfm2hpz6nxpl5nWLMB0/18MJsmw48JHIZJrW1dacnb6KQf2i5/7RZhPL2d45HXE94qmy9i
q4jhlUz72zTSn+soZ7iY+7fFPKnYborobKo7f7C8Uberkj3FW2GttHX/tspoG6bLjgf9sIvvJ73EcboNrhObT9rOPjRnMj+htsB5
juSQoWfUR61bUC0P8Va+Io0MzHPPUvcEi20mSnQ2/eJ4tBbtpbukBWF74ieynL2VP1bZvYKu3/lvMeDr4TcyyNaQ
sha256 cdcf9674f5dcf1dd6a8bd59374964ec02913afc7aa14c4df61c8b678adb2fea4
assay-receipt end -->
)");
  EXPECT_EQ(evidence.results.at(0).verdict, Verdict::kPass);
  EXPECT_THAT(WriteBlock(evidence), testing::StartsWith("<!-- assay-evidence begin 4 -->"));
  EXPECT_THAT(records::Read<records::ReviewReceipt>(evidence.receipts.at(0).body).must_fix,
              testing::ElementsAre("tail `x`"));
}

TEST(Stored, TheSectionsOfVersionTwoAreFixed) {
  using records::Write;
  const Evidence evidence = {
      .measurements = {Write(records::GeneratedSummary{
                           .gates = {"a"}, .scope = "src", .killed = 7, .survived = 2, .not_reached = 1}),
                       Write(records::GeneratedSurvivor{"k.cu", 9, "relational", "survived",
                                                        " assay-evidence end -->\n-a < `b`\n+a <= b\n"}),
                       Write(records::KernelSummary{
                           .verdict = Verdict::kFail, .reason = "why", .binary = "e", .sha256 = "0123456789abcdef"}),
                       Write(records::KernelStatus{records::KernelChange::kChanged, "K<1>", "", "sm_90", "", 40, 12, 0,
                                                   32, 12, -1, true})}};
  EXPECT_EQ(RenderOldTable(2, evidence, "SHA256:k"),
            RenderOldTable(1, {}, "") + R"(<details><summary>Generated mutants: 2 survived</summary>

Against `a`, with `src`: 7 killed, 0 timed out, 2 survived, 1 not reached, 0 equivalent, 0 not built, 0 not measured.

- `k.cu:9` (`relational, survived`)
  - `` -a < `b` ``
  - `+a <= b`
- and 2 more

</details>

<details><summary>Kernels</summary>

- `e`, SHA-256 `0123456789ab`: fail, `why`

| Status | Arch | Registers | Spills | Stack | Kernel |
|---|---|---|---|---|---|
| changed, **over the ratchet** | `sm_90` | 32 -> 40 | 12 | 0 | `K<1>` |

</details>

Signed with the key `SHA256:k`. `assay verify` checks that, and says whose it is.

)");
  const Evidence read = Read(WriteBlock(evidence));
  EXPECT_EQ(read.Payload(), evidence.Payload());
  EXPECT_TRUE(read.mutants.empty());
  // In version 1 these were kinds like any other, which a gate could hand in.
  EXPECT_EQ(Read(Wrap(kEvidenceForm, 1, RenderOldTable(1, evidence, ""), evidence.Payload())).Payload(),
            evidence.Payload());
}

TEST(Stored, TheHeadingOfVersionThreeHidesNothingThatIsOpen) {
  for (const auto& [summary, heading] : std::vector<std::pair<records::GeneratedSummary, std::string>>{
           {{.killed = 1, .not_built = 1}, "0 survived"},
           {{.timeout = 1}, "0 survived"},
           {{.survived = 2}, "2 survived"},
           {{.killed = 1, .not_reached = 1}, "1 not reached"},
           {{.killed = 1, .not_measured = 4}, "4 not measured"},
           {{.survived = 1, .not_reached = 2, .not_measured = 3}, "1 survived, 2 not reached, 3 not measured"},
           {{.not_built = 1}, "none compiled"},
           {{.equivalent = 1}, "none tried"}}) {
    const Evidence evidence = {.measurements = {records::Write(summary)}};
    const std::string block = Wrap(kEvidenceForm, 3, RenderOldTable(3, evidence, ""), evidence.Payload());
    EXPECT_THAT(block, testing::HasSubstr("<summary>Generated mutants: " + heading + "</summary>"));
    for (const std::string& text :
         {block, WriteBlock(evidence), Wrap(kEvidenceForm, 2, RenderOldTable(2, evidence, ""), evidence.Payload())}) {
      EXPECT_EQ(Read(text).Payload(), evidence.Payload());
    }
  }
}

}  // namespace
}  // namespace assay
