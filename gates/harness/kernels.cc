// `assay kernels` names the kernels that an edit changes, and no others, wherever each binary was built.
#include <set>

#include "gates/harness/support.h"
#include "records/trust_kinds.h"

namespace assay::test {
namespace {

using records::KernelStatus;

constexpr const char* kSource = R"(
__device__ int first[4] = {5, 6, 7, 8}, second[4] = {1, 2, 3, 4};
__constant__ float weights[4] = {1, 2, 3, 4};
namespace {
__constant__ float bias;
struct Cell { int x; };
template <class T> __global__ void Scale(T* p) { p[threadIdx.x] *= 3; }
__global__ void Lookup(Cell* p) { p->x = first[p->x]; }
}
static __global__ void Weigh(float* p) { *p = weights[threadIdx.x] + bias; }
__global__ void Wide(double* p) { *p *= 1.23456789012345; }
extern "C" __global__ void Plain(int* p) { *p = 1; }
void* kept[] = {(void*)Scale<int>, (void*)Scale<float>, (void*)Lookup, (void*)Weigh};
)";

constexpr const char* kSpilling = R"(
__global__ void __launch_bounds__(1024, 2) Rotate(float* p, int n) {
  float a[SIZE];
  _Pragma("unroll") for (int i = 0; i < SIZE; ++i) a[i] = p[i * n];
  _Pragma("unroll 1") for (int k = 0; k < n; ++k) {
    _Pragma("unroll") for (int i = 0; i < SIZE; ++i) a[i] = a[i] * a[(i + 1) % SIZE] + p[k];
  }
  _Pragma("unroll") for (int i = 0; i < SIZE; ++i) p[i * n] = a[i];
}
)";

class Kernels : public InProject {
 public:
  void SetUp() override {
    for (const char* program : {"nvcc", "cuobjdump", "nvdisasm"}) REQUIRE_PROGRAM(program);
  }

  // build/FOLDER/k.o, from a source in that folder. On compute 8.0, wide literals are not in the instructions.
  std::string Build(const std::string& folder, const std::string& source,
                    const std::string& flags = "-cubin -arch=sm_80") const {
    Write("build/" + folder + "/k.cu", source);
    return Must(fmt::format("cd build/{}; nvcc {} $PWD/k.cu -o k.o 2>&1", folder, flags));
  }

  // "changed Name" for each kernel that is not identical.
  std::string Differences(const std::string& base, const std::string& now) const {
    const Ran ran = Run(fmt::format("assay kernels --json build/{}/k.o build/{}/k.o", base, now));
    EXPECT_EQ(ran.code, 0) << ran;
    std::set<std::string> names;
    for (const KernelStatus& kernel : ran.All<KernelStatus>()) {
      const std::string name = ReplaceAll(kernel.kernel.substr(0, kernel.kernel.find('(')), "void ", "");
      if (kernel.status != records::KernelChange::kIdentical)
        names.insert(fmt::format("{} {}", Name(kernel.status), name));
    }
    return Join({names.begin(), names.end()});
  }

  std::string Edited(std::initializer_list<std::pair<const char*, const char*>> edits) const {
    std::string source = kSource;
    for (const auto& [from, to] : edits) source = ReplaceAll(source, from, to);
    Build("edited", source);
    return Differences("base", "edited");
  }
};

TEST_F(Kernels, ACommentInAnotherFolderChangesNoKernel) {
  const std::string flags =
      "-dc -lineinfo -gencode arch=compute_80,code=sm_80 -gencode arch=compute_90,code=[sm_90,compute_90]";
  Build("base", kSource, flags);
  Build("other/folder", std::string("// A comment.\n\n") + kSource, flags);
  EXPECT_THAT(Run("ar rc build/k.a build/other/folder/k.o; assay kernels build/base/k.o build/k.a"),
              Exits(0, "12 identical, 0 changed, 0 added, 0 missing"));
}

TEST_F(Kernels, AnEditNamesThatKernelsInstancesAlone) {
  Build("base", kSource);
  EXPECT_EQ(Edited({{"*= 3", "*= 5"}, {"Plain", "Renamed"}}),
            "added Renamed, changed Scale<float>, changed Scale<int>, missing Plain");
  EXPECT_EQ(Edited({{"*p = 1;", "*p = second[*p];"}}), "changed Plain");
  EXPECT_EQ(Edited({{"__device__ int first", "__device__ int more[2] = {9, 9}, first"}, {"*p = 1;", "*p = more[*p];"}}),
            "changed Plain");
}

TEST_F(Kernels, AChangeOutsideTheInstructionsIsSeen) {
  Build("base", kSource);
  EXPECT_EQ(Edited({{"1.2345", "1.2346"},
                    {"5, 6", "5, 9"},
                    {"weights[4] = {1", "weights[4] = {9"},
                    {"void Plain", "void __launch_bounds__(64) Plain"}}),
            "changed Lookup, changed Plain, changed Weigh, changed Wide");
  EXPECT_EQ(Edited({{"first[p", "second[p"}}), "changed Lookup");
}

TEST_F(Kernels, ReadingAnotherConstantAtTheSamePlaceIsAChange) {
  Build("base", "__constant__ int scale, bias; __global__ void Read(int* p) { *p = scale; }");
  Build("edited", "__constant__ int bias, scale; __global__ void Read(int* p) { *p = bias; }");
  EXPECT_EQ(Differences("base", "edited"), "changed Read");
}

TEST_F(Kernels, NamesakesThatSwapTheirCodeHaveChanged) {
  Build("one", "static __global__ void Set(int* p) { *p = 1; } void* one = (void*)Set;", "-c -arch=sm_80");
  Build("two", "static __global__ void Set(int* p) { *p = 2; } void* two = (void*)Set;", "-c -arch=sm_80");
  Must("cd build; ar qc base.a one/k.o two/k.o; ar qc swapped.a two/k.o one/k.o");
  EXPECT_THAT(Run("assay kernels build/base.a build/swapped.a"), Exits(0, "0 identical, 1 changed"));
}

TEST_F(Kernels, SpillsAreTheCompilersAndOnlyFall) {
  Write("assay.toml", "[audit]\nratchets = ['spills.toml']\n[gate.g]\n" + Plain("echo ok"));
  const std::string log = Build("base", kSpilling, "-cubin -arch=sm_80 -DSIZE=32 -Xptxas -v");
  Build("more", kSpilling, "-cubin -arch=sm_80 -DSIZE=40");
  const auto kernel = Run("assay kernels --json build/base/k.o").Only<KernelStatus>();
  EXPECT_THAT(log, AllOf(HasSubstr(fmt::format(" {} bytes stack frame", kernel.stack_bytes)),
                         HasSubstr(fmt::format("Used {} registers", kernel.registers))));
  EXPECT_GT(kernel.spills, 0);
  EXPECT_EQ(Must("cuobjdump -sass build/base/k.o | grep -c ' STL\\| LDL'"), fmt::format("{}\n", kernel.spills));

  const auto ratchet = [&](const std::string& words) { return Run("assay kernels --ratchet spills.toml " + words); };
  EXPECT_THAT(ratchet("build/base/k.o"), Exits(2, "--update writes it"));
  Write("spills.toml", "[sm_90]\nother = { spills = 1 }\n");
  EXPECT_THAT(ratchet("build/base/k.o"), Exits(1, "1 over the ratchet"));
  EXPECT_THAT(ratchet("build/base/k.o --update"), Exits(0, "within the ratchet"));
  EXPECT_THAT(Read("spills.toml"), HasSubstr("[sm_90]"));
  Commit();
  EXPECT_THAT(ratchet("build/base/k.o build/more/k.o"), Exits(1, "changed, over"));
  EXPECT_THAT(Run("assay run; assay evidence | tee $OUTSIDE/body"),
              Exits(0, fmt::format("| changed, **over the ratchet** | `sm_80` | 32 | {} -> ", kernel.spills)));
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  ratchet("build/more/k.o --update");
  Commit();
  EXPECT_THAT(Run("assay audit --base HEAD~"), Exits(1, "ratchet_raised"));
  EXPECT_THAT(ratchet("build/base/k.o --update; git commit -qam fewer; assay audit --base HEAD~"),
              Exits(0, "nothing is loosened"));
}

TEST_F(Kernels, WhatHasNoMachineCodeIsNotMeasured) {
  Build("ptx", "__global__ void Late() {}", "-c -gencode arch=compute_80,code=compute_80");
  Build("base", "__global__ void Early() {}", "-c -arch=sm_80");
  EXPECT_THAT(Run("cd build; ar qc k.a base/k.o ptx/k.o; assay kernels k.a k.a"), Exits(3, "only PTX for Late()"));
  Build("lto", "__global__ void Linked() {}", "-dc -gencode arch=compute_80,code=lto_80");
  EXPECT_THAT(Run("cd build; ar qc l.a base/k.o lto/k.o; assay kernels l.a l.a"), Exits(3, "only LTO IR in k.o"));
  EXPECT_THAT(Run("cd build; assay kernels l.a base/k.o"), Exits(3, "the base has only LTO IR"));
  EXPECT_THAT(Run("assay kernels /bin/true build/base/k.o"), Exits(0, "the base has no device code"));
  EXPECT_THAT(Run("assay kernels /bin/true /bin/true"), Exits(3, "no device code"));
  EXPECT_THAT(Run("assay kernels .gitignore"), Exits(2, "cannot read .gitignore"));
  EXPECT_THAT(Run("PATH=/none $(type -P assay) kernels build/k.a"), Exits(3, "cuobjdump is not on the PATH"));
}

}  // namespace
}  // namespace assay::test
