#include "tools/assay/kernels/source_change.h"

#include <gmock/gmock.h>

#include <random>

#include "tools/assay/base/hash.h"

namespace assay {
namespace {

using Files = std::map<std::string, std::string>;

Tree TreeOf(const Files& files) {
  Tree tree;
  for (const auto& [path, text] : files) {
    tree.push_back({path, kModeFile, Sha256(text)});
  }
  return tree;
}

ReadEntries From(const Files& files) {
  return [&files](const Tree& entries) {
    Strings texts;
    for (const Entry& entry : entries) {
      texts.push_back(files.at(entry.path));
    }
    return texts;
  };
}

struct Found {
  std::string kernels, touched, id;
};

Found Compare(const Files& before, const Files& after) {
  const Tree old_tree = TreeOf(before), new_tree = TreeOf(after);
  const SourceChange change({old_tree, From(before)}, {new_tree, From(after)});
  Strings names;
  for (const std::vector<EditedKernel>& kernels : {change.Cuda(), change.triton()}) {
    for (const EditedKernel& kernel : kernels) {
      names.push_back((kernel.added ? "+" : "") + kernel.name);
    }
  }
  return {Join(names), Join(change.touched()), change.id()};
}

Found Edit(const Files& before, const std::string& path, std::string_view from, std::string_view to) {
  Files after = before;
  EXPECT_TRUE(Contains(after.at(path), from)) << from;
  after[path] = ReplaceAll(after[path], from, to);
  return Compare(before, after);
}

const Files kPython = {{"src/lib/__init__.py", ""},
                       {"src/lib/math/__init__.py", "from .act import *\n"},
                       {"src/lib/math/act.py",
                        "import triton\nLIMIT = 20\nOTHER = 1\n@triton.jit\ndef silu(x):\n    return min(x, LIMIT)\n"},
                       {"src/lib/sizes.py", "WIDE: int = 128\nif is_hip():\n    WARPS = 4\nelse:\n    WARPS = 8\n"},
                       {"src/lib/ops.py", R"py(import triton
from libdevice import tanh
from lib.math import silu as act
from . import sizes
def configs():
    return [triton.Config({"N": sizes.WIDE}, num_warps=sizes.WARPS)]
@triton.autotune(configs=configs(), key=["n"])
@triton.jit
def tuned(p, n):
    """Doubles."""
    if n > 0:
        n += 1
    store(p, n)  # Here.
@triton.jit
def gated(p):
    store(p, act(tanh(p)))
def make(factor):
    step = factor * 2
    @triton.jit
    def nested(p):
        store(p, step)
def host(p):
    step = 7
    tuned[(1,)](p, step)
)py"}};

TEST(SourceChange, ATritonKernelChangesWithAllThatItReaches) {
  EXPECT_EQ(Edit(kPython, "src/lib/ops.py", "n += 1", "n += 2").kernels, "tuned");
  EXPECT_EQ(Edit(kPython, "src/lib/ops.py", "    store(p, n)", "        store(p, n)").kernels, "tuned");
  EXPECT_EQ(Edit(kPython, "src/lib/ops.py", "key=[\"n\"]", "key=[]").kernels, "tuned");
  EXPECT_EQ(Edit(kPython, "src/lib/ops.py", "from libdevice", "from fast").kernels, "gated");
  EXPECT_EQ(Edit(kPython, "src/lib/ops.py", "factor * 2", "factor * 3").kernels, "nested");
  EXPECT_EQ(Edit(kPython, "src/lib/ops.py", "def gated", "def other").kernels, "+other");
  EXPECT_EQ(Edit(kPython, "src/lib/sizes.py", "128", "256").kernels, "tuned");
  EXPECT_EQ(Edit(kPython, "src/lib/sizes.py", "is_hip()", "True").kernels, "tuned");
  EXPECT_EQ(Edit(kPython, "src/lib/math/act.py", "min(", "max(").kernels, "gated");
  const Found constant = Edit(kPython, "src/lib/math/act.py", "20", "30");
  EXPECT_EQ(constant.kernels, "gated");
  EXPECT_EQ(constant.touched, "src/lib/ops.py");
  EXPECT_NE(constant.id, Edit(kPython, "src/lib/math/act.py", "20", "40").id);
}

TEST(SourceChange, ATritonKernelDoesNotChangeWithAnythingElse) {
  const std::vector<std::pair<const char*, const char*>> edits = {
      {"Doubles", "Adds"}, {"# Here.", ""}, {"step = 7", "step = 8"}, {"\n", "\r\n"}, {"    ", "\t"}};
  for (const auto& [from, to] : edits) {
    EXPECT_EQ(Edit(kPython, "src/lib/ops.py", from, to).touched, "") << from;
  }
  EXPECT_EQ(Edit(kPython, "src/lib/math/act.py", "OTHER = 1", "OTHER = 2").touched, "");
  Files moved = kPython;
  moved["src/lib/copy.py"] = moved.at("src/lib/ops.py");
  EXPECT_EQ(Compare(kPython, moved).kernels, "+tuned, +gated, +nested");
  moved.erase("src/lib/ops.py");
  EXPECT_EQ(Compare(kPython, moved).kernels, "");
}

const Files kCuda = {{"include/lib/math.h", R"cu(#include "sizes.def"
#include "../../tile.h"
#if FAST
#define LIMIT 20
#else
#define LIMIT 30
#endif
namespace lib {
enum Mode { kPlain, kTwice };
template <class T, int N = 2> __device__ T Clamp(T x) { return min(x, LIMIT); }
inline int Unused() { return 1; }
})cu"},
                     {"include/lib/sizes.def", "1"},
                     {"tile.h", "constexpr int kTile = 16, kOther = 2;\nstruct Cell { int x; };"},
                     {"host.h", "int Host();"},
                     {"host.cc", "#include \"host.h\"\n#include <lib/math.h>"},
                     {"k.cu", R"cu(#include <lib/math.h>
template <class T> __global__ void __launch_bounds__(kTile) Scale(T* p) { *p = lib::Clamp(*p); }
template <class T> __global__ void __launch_bounds__(32) Fill(Cell* p) { p->x = lib::kTwice; }
#define UNARY(NAME) __global__ void NAME(float* p) { *p = -*p; }
UNARY(neg)
void Launch() { Scale<<<1, 2>>>(nullptr); }
)cu"}};

TEST(SourceChange, ACudaKernelChangesWithTheDefinitionsThatItNames) {
  EXPECT_EQ(Edit(kCuda, "include/lib/math.h", "30", "40").kernels, "Scale");
  EXPECT_EQ(Edit(kCuda, "include/lib/math.h", "#if FAST", "#if !FAST").kernels, "Scale");
  EXPECT_EQ(Edit(kCuda, "include/lib/math.h", "kPlain, ", "").kernels, "Fill");
  EXPECT_EQ(Edit(kCuda, "tile.h", "16", "32").kernels, "Scale");
  EXPECT_EQ(Edit(kCuda, "tile.h", "int x", "char x").kernels, "Fill");
  EXPECT_EQ(Edit(kCuda, "k.cu", "= -*p", "= 0").kernels, "UNARY");
  EXPECT_EQ(Edit(kCuda, "k.cu", "<<<1, 2>>>", "<<<1, 4>>>").kernels, "");
  EXPECT_EQ(Edit(kCuda, "include/lib/math.h", "return 1", "return 2").kernels, "");
}

TEST(SourceChange, ATemplateKernelChangesWithTheFunctionsThatHostCodeHandsIt) {
  const Files files = {{"map.cuh",
                        "template <auto Op> __global__ void Map(float* p) { *p = Op(*p); }\n"
                        "template <auto Op> void LaunchMap(float* p) { Map<Op><<<1, 1>>>(p); }\n"
                        "template <class T> __global__ void Other(T* p) {}\n"},
                       {"relu.cu",
                        "#include \"map.cuh\"\n__device__ float Relu(float x) { return fmaxf(x, 0); }\n"
                        "void RunRelu(float* p) { LaunchMap<Relu>(p); }\n"}};
  EXPECT_EQ(Edit(files, "relu.cu", "fmaxf", "fminf").kernels, "Map");
  EXPECT_EQ(Edit(files, "relu.cu", "(p);", "(p + 1);").kernels, "");
}

TEST(SourceChange, TouchesWhatKernelsCanInclude) {
  EXPECT_EQ(Edit(kCuda, "tile.h", "\n", "\n// A comment.\n").touched, "tile.h");
  EXPECT_EQ(Edit(kCuda, "include/lib/sizes.def", "1", "2").touched, "include/lib/sizes.def");
  EXPECT_EQ(Edit(kCuda, "host.h", "int", "long").touched, "");
  EXPECT_EQ(Edit(kCuda, "host.cc", "#include \"host.h\"", "__global__ void New() {}").touched, "host.cc");

  const Tree before = {{"cutlass", kModeSubmodule, "1"}}, after = {{"cutlass", kModeSubmodule, "2"}};
  EXPECT_THAT(SourceChange({before, From(kCuda)}, {after, From(kCuda)}).touched(), testing::ElementsAre("cutlass"));
}

TEST(SourceChange, ReadsDamagedTextAndFindsNoChangeInItsLineEnds) {
  std::mt19937 random(1);
  for (int round = 0; round < 40; ++round) {
    Files damaged = round % 2 == 0 ? kPython : kCuda;
    Files with_crlf;
    for (auto& [path, text] : damaged) {
      text.erase(random() % (text.size() + 1), random() % 20);
      with_crlf[path] = ReplaceAll(text, "\n", "\r\n");
    }
    EXPECT_EQ(Compare(damaged, with_crlf).kernels, "") << round;
  }
}

}  // namespace
}  // namespace assay
