#include "engine/parity/npy.h"

#include "engine/bytes.h"
#include "fixtures/refusal.h"
#include "fixtures/scratch.h"

namespace engine {
namespace {

template <class T>
std::string Bytes(std::initializer_list<T> values) {
  std::string bytes;
  for (const T value : values) Append(bytes, value);
  return bytes;
}

class Npy : public testing::Test {
 protected:
  std::string File(const char* type, const char* shape, const std::string& data, const char* fortran = "False") const {
    const std::string header =
        fmt::format("{{'descr': '{}', 'fortran_order': {}, 'shape': {}, }}\n", type, fortran, shape);
    return scratch_.Write("a.npy", std::string("\x93NUMPY\2\0", 8) +
                                       Bytes<std::uint32_t>({std::uint32_t(header.size())}) + header + data);
  }

  fixtures::Scratch scratch_;
};

TEST_F(Npy, ReadsEveryWidthAndOrder) {
  const Array<float> wanted{{2, 3}, {1, 2, 3, 4, 5, -6}};
  EXPECT_TRUE(ReadNpy<float>(File("<f8", "(2, 3)", Bytes<double>({1, 2, 3, 4, 5, -6}))) == wanted);
  EXPECT_TRUE(ReadNpy<float>(File("<f4", "(2, 3)", Bytes<float>({1, 4, 2, 5, 3, -6}), "True")) == wanted);
  EXPECT_TRUE(ReadNpy<float>(File("<f2", "(2,3)",
                                  Bytes<std::uint16_t>({0x3C00, 0x4000, 0x4200, 0x4400, 0x4500, 0xC600}))) == wanted);
  EXPECT_TRUE(ReadNpy<std::int32_t>(File("<i8", "(2,)", Bytes<std::int64_t>({7, -1}))) ==
              (Array<std::int32_t>{{2}, {7, -1}}));
}

TEST_F(Npy, WritesAnAlignedFileThatReadsBackAndIsRefusedWhenCutAnywhere) {
  const Array<std::int32_t> array{{3}, {1, 2, 3}};
  WriteNpy(scratch_.Path("b.npy"), array);
  EXPECT_TRUE(ReadNpy<std::int32_t>(scratch_.Path("b.npy")) == array);
  const std::string whole = fixtures::Contents(scratch_.Path("b.npy"));
  EXPECT_EQ(whole.substr(127), "\n" + Bytes<std::int32_t>({1, 2, 3}));
  for (std::size_t length = 0; length < whole.size(); ++length) {
    EXPECT_REFUSED(kTruncated, "truncated", ReadNpy<std::int32_t>(scratch_.Write("c.npy", whole.substr(0, length))))
        << length;
  }
}

TEST_F(Npy, RefusesTheRestByName) {
  EXPECT_REFUSED(kUnsupported, ">f4, not little-endian floats", ReadNpy<float>(File(">f4", "(1,)", "abcd")));
  EXPECT_REFUSED(kUnsupported, "<f4, not int32", ReadNpy<std::int32_t>(File("<f4", "(1,)", "abcd")));
  EXPECT_REFUSED(kOutOfRange, "4294967296",
                 ReadNpy<std::int32_t>(File("<i8", "(1,)", Bytes<std::int64_t>({1LL << 32}))));
  EXPECT_REFUSED(kMalformed, "more than one array", ReadNpy<float>(File("<f4", "(1,)", "abcdefgh")));
  EXPECT_REFUSED(kMalformed, "its shape", ReadNpy<float>(File("<f4", "(-1,)", "")));
  EXPECT_REFUSED(kOverLimit, "values", ReadNpy<float>(File("<f4", "(65536, 65537)", "")));
  EXPECT_REFUSED(kOverflow, "overflow", ReadNpy<float>(File("<f4", "(4294967296, 4294967296)", "")));
  EXPECT_REFUSED(kUnsupported, ".npz", ReadNpy<float>(scratch_.Write("a.npz", "PK\3\4")));
  EXPECT_REFUSED(kMalformed, "not a .npy", ReadNpy<float>(scratch_.Write("a.txt", "0.5 0.25\n")));
}

TEST_F(Npy, TakesUpToEightDimensions) {
  EXPECT_EQ(ReadNpy<float>(File("<f4", "(1, 1, 1, 1, 1, 1, 1, 1)", "abcd")).shape.size(), 8U);
  EXPECT_REFUSED(kOverLimit, "8 dimensions", ReadNpy<float>(File("<f4", "(1, 1, 1, 1, 1, 1, 1, 1, 1)", "abcd")));
}

}  // namespace
}  // namespace engine
