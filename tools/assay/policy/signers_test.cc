#include "tools/assay/policy/signers.h"

#include <gmock/gmock.h>

#include "tools/assay/policy/fold.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// AAAA1 becomes a key of two fields, the second of which ends in 1.
std::string WithKeys(const std::string& text) { return ReplaceAll(text, " AAAA", " AAAAAmtrAAAAAgA"); }

std::string Read(const std::string& text) {
  try {
    return Signers(WithKeys(text), "keys").Text();
  } catch (const Refused& error) {
    return error.what();
  }
}

TEST(Signers, AFileIsReadAsItIsSaved) {
  const std::string clean =
      "a,b ssh-ed25519 AAAA1\n\"c d\" namespaces=\"x y\",valid-after=\"20260101\" ssh-rsa AAAA2\n";
  for (const std::string& text :
       {clean, "\xEF\xBB\xBF" + ReplaceAll(clean, "\n", "\r\n"), ReplaceAll(clean, "\n", "\r"),
        "# Keys\n\n" + ReplaceAll(ReplaceAll(clean, "\n", " ssh-rsa AAAA \"\n  "), " ssh-ed", "\t ssh-ed")}) {
    EXPECT_EQ(Read(text), WithKeys(clean));
  }
  for (const char* line : {"ssh-ed25519 AAAA1 a@example.com", "a ssh-ed25519", "a, b x ssh-ed25519 AAAA1", "AAAA1"}) {
    EXPECT_THAT(Read(std::string("# Keys\r\n") + line), HasSubstr("keys:2: ")) << line;
  }
  EXPECT_THAT(Read(std::string("\xFF\xFE"
                               "a\0",
                               4)),
              HasSubstr("UTF-16"));
}

TEST(Signers, ALineThatSshKeygenWouldPassByIsRefused) {
  for (const char* start : {"a, b", "First Last", "a namespaces=git", "a namespace=\"git\"", "a cert-authority,",
                            "a valid-before=\"2026-01-01\""}) {
    EXPECT_THAT(Read(fmt::format("{} ssh-rsa AAAA1", start)), HasSubstr("is not cert-authority")) << start;
  }
  for (const char* key : {"AAAA", "AAAA1A", "AAAA1AAAA"}) {
    EXPECT_THAT(Read(fmt::format("a ssh-rsa {}", key)), HasSubstr("keys:1: the key is cut short")) << key;
  }
  for (const auto& [options, authority] :
       {std::pair("Cert-Authority,valid-before=\"202601011200Z\"", true), {"namespaces=\"cert-authority\"", false}}) {
    EXPECT_EQ(Signers(WithKeys(fmt::format("a {} ssh-rsa AAAA1", options)), "keys").lines().at(0).authority, authority);
  }
}

TEST(Signers, NamesThatShareAKeyOrALineAreOnePerson) {
  const Signers signers(
      WithKeys(
          "d ssh-rsa AAAA3\nz ssh-rsa AAAA9\nA ssh-rsa AAAA1\nb ssh-rsa AAAA1\nc,B ssh-rsa AAAA2\nc ssh-rsa AAAA3\n"
          "x,y cert-authority ssh-rsa AAAA4"),
      "keys");
  for (const char* name : {"a", "b", "c", "d"}) {
    EXPECT_EQ(signers.Holder(name), "d") << name;
  }
  for (const char* name : {"x", "y", "z"}) {
    EXPECT_EQ(signers.Holder(name), name);
  }
}

TEST(Tickets, AreReadFromTrailersAndClosingWords) {
  EXPECT_THAT(TicketsIn("Fix SHA and utf-8, see #9\n\nFixes #1, #2 and owner/name#3. Closes: ENG-4\r\n"
                        "tickets: eng-5, 6 (urgent)\r\nRefs: #7.\nprefixes #8\nTicket: none"),
              ElementsAre("1", "2", "OWNER/NAME#3", "ENG-4", "ENG-5", "6", "7"));
  EXPECT_THAT(TicketsIn("This fixes\n#1,\n#2 & #3. Fixes:#4\nENG-9 stays. Resolves [ENG-5] and `ENG-6`\n"
                        "Closes https://example.com/owner/name/issues/7.\nTicket: [ENG-8]"),
              ElementsAre("1", "2", "3", "4", "ENG-5", "ENG-6", "OWNER/NAME#7", "ENG-8"));
}

}  // namespace
}  // namespace assay
