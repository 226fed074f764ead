#include <elf.h>
#include <gmock/gmock.h>

#include "tools/assay/kernels/identity.h"
#include "tools/assay/kernels/ratchet.h"
#include "tools/assay/kernels/symbols.h"

namespace assay {
namespace {

TEST(Symbols, OnlyTheFilesNameStaysOfAModule) {
  for (const char* symbol : {"_ZN3fp834_GLOBAL__N__9319e119_4_k_cu_kTable4AnonEPNS0_3TagE",
                             "_ZN3fp841_GLOBAL__N__71d825f2_4_k_cu_0a1b2c3d_12344AnonEPNS0_3TagE"}) {
    EXPECT_EQ(StableSymbol(symbol), "_ZN3fp816_GLOBAL__N__k_cu4AnonEPNS0_3TagE");
    EXPECT_EQ(Demangle(StableSymbol(symbol)), "fp8::Anon(fp8::Tag*)");
  }
  const std::string rest(600, 'x');  // Long enough for "134" to be a length too.
  EXPECT_EQ(StableSymbol("_ZN2v134_GLOBAL__N__9319e119_4_k_cu_kTable600" + rest + "Ev"),
            "_ZN2v116_GLOBAL__N__k_cu600" + rest + "Ev");
  EXPECT_EQ(StableSymbol("_ZN2ns128_GLOBAL__N__9319e119_4_k_cu_" + rest.substr(500) + "1KEv"),
            "_ZN2ns16_GLOBAL__N__k_cu1KEv");
  EXPECT_EQ(StableSymbol("_ZN32_INTERNAL_9319e119_4_k_cu_kTable7SHelperEf"), "_ZN14_INTERNAL_k_cu7SHelperEf");
  EXPECT_EQ(Demangle(StableSymbol("__nv_static_23__9319e119_4_k_cu_kTable__Z6StaticPf")), "Static(float*)");
  EXPECT_EQ(Demangle("f"), "f");
}

TEST(SpillRatchet, EitherFigureCanExceedItAndASlipIsRefused) {
  const SpillRatchet ratchet("[sm_90]\r\nk = { spills = 2, stack_bytes = 8 }", "r");
  const auto over = [&](const char* arch, int spills, int stack_bytes) {
    std::vector<records::KernelStatus> kernels = {
        {.symbol = "k", .arch = arch, .spills = spills, .stack_bytes = stack_bytes}};
    ratchet.Mark(kernels);
    return kernels[0].over_ratchet;
  };
  EXPECT_FALSE(over("sm_90", 2, 8));
  EXPECT_TRUE(over("sm_90", 3, 8) && over("sm_90", 0, 16) && over("sm_80", 1, 0));
  EXPECT_EQ(SpillRatchet(ratchet.Text(), "r").Text(), ratchet.Text());
  for (const char* text :
       {"[sm_90]\nk = { spill = 1 }", "[sm_90]\nk = 1", "\n[h100]", "[sm_90]\nk = { spills = '9' }"}) {
    EXPECT_THAT([&] { SpillRatchet(text, "r"); }, testing::ThrowsMessage<Refused>(testing::HasSubstr("r:2: "))) << text;
  }
}

TEST(SpillRatchet, AnUpdateKeepsTheUsersComments) {
  SpillRatchet ratchet(
      "# Hopper\r\n[sm_90]\n# PIN: why\nk = { spills = 2 } # beside\n# of one that goes\nold = { spills = 1 }\n# last",
      "r");
  ratchet.Update({{.symbol = "k", .arch = "sm_90", .spills = 1, .stack_bytes = 0}});
  EXPECT_THAT(ratchet.Text(), testing::EndsWith("\n\n# Hopper\n[sm_90]\n# k\n# PIN: why\n# beside\n"
                                                "'k' = { spills = 1, stack_bytes = 0 }\n# last\n"));
  EXPECT_EQ(SpillRatchet(ratchet.Text(), "r").Text(), ratchet.Text());
}

TEST(Cubin, EveryCutIsRefused) {
  struct File {
    Elf64_Ehdr header;
    char names[16];
    Elf64_Shdr sections[2];
  };
  const File file = {{.e_ident = {0x7f, 'E', 'L', 'F', ELFCLASS64},
                      .e_shoff = offsetof(File, sections),
                      .e_shnum = 2,
                      .e_shstrndx = 1},
                     "\0.text.K",
                     {{}, {.sh_name = 1, .sh_type = SHT_PROGBITS, .sh_offset = offsetof(File, names), .sh_size = 16}}};
  const std::string_view whole(reinterpret_cast<const char*>(&file), sizeof(file));
  EXPECT_EQ(KernelsOf(Cubin(whole), {}).at(0).symbol, "K");
  for (std::size_t size = 0; size < whole.size(); ++size) {
    EXPECT_THROW(Cubin(whole.substr(0, size)), Refused) << size;
  }
}

}  // namespace
}  // namespace assay
