#include "tools/assay/toolchain/toolchain.h"

#include <gmock/gmock.h>

#include "tools/assay/testing/project.h"

namespace assay {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class Toolchain : public testing::Test, public test::Project {
 public:
  Strings Paths(Strings paths) const {
    for (std::string& path : paths) {
      path = root() / path;
    }
    return paths;
  }

  Strings Describe(const Strings& compilers, const Strings& loaded = {}) const {
    return DescribeToolchain(outside(), Paths(compilers), Paths(loaded));
  }

  // A program that prints the file beside it, whatever it is asked.
  void Compiler(const std::string& name, const std::string& answer) const {
    Write("say.c", R"(#include <stdio.h>
                      #include <unistd.h>
                      int main(int n, char** words) {
                        char file[4096];
                        snprintf(file, sizeof file, "%s.txt", words[0]);
                        return execlp("cat", "cat", file, (char*)0);
                      })");
    Must("test -e say || cc say.c -o say; rm -f " + name + "; cp say " + name);
    Write(name + ".txt", answer);
  }

  void Distribution(const std::string& name, const std::string& top_level, const std::string& record) const {
    const std::string folder = "lib/python3.12/site-packages/" + name + "-1.0.dist-info/";
    Write(folder + "METADATA", "Metadata-Version: 2.1\nName: " + name + "\nVersion: 1.0+cu130\n");
    Write(folder + "top_level.txt", top_level);
    Write(folder + "RECORD", record);
  }
};

TEST_F(Toolchain, KnowsCompilersByName) {
  for (const char* name : {"cc", "gcc", "g++", "x86_64-linux-gnu-g++-12", "x86_64-conda-linux-gnu-cc", "clang-19",
                           "clang++", "nvcc", "rustc", "gfortran", "ccache", "sccache"}) {
    EXPECT_TRUE(IsCompiler(name)) << name;
  }
  for (const char* name : {"gcc-ar-12", "clang-format", "cc1plus", "cc1", "test-cc", "ld", "cargo", ""}) {
    EXPECT_FALSE(IsCompiler(name)) << name;
  }
}

TEST_F(Toolchain, AsksEachCompilerAndNoWrapper) {
  Compiler("x86_64-linux-gnu-g++-12", "x86_64-linux-gnu-g++-12 (Debian 12.1.0-14) 12.2.0\n");
  Compiler("clang-19", "Debian clang version 19.1.7 (3~deb12u1)\n");
  Compiler("nvcc", "nvcc: NVIDIA (R) Cuda compiler driver\nCuda compilation tools, release 13.0, V13.0.88\n");
  Compiler("gfortran", "no answer\n");
  EXPECT_THAT(Describe({"x86_64-linux-gnu-g++-12", "clang-19", "nvcc", "nvcc", "gfortran", "gone/gcc"}),
              ElementsAre("clang 19.1.7", "g++ 12.2.0", "gfortran unknown", "nvcc 13.0.88"));
  Compiler("ccache", "ccache version 4.7.5\n");
  Compiler("rustc", "rustc 1.95.0\n");
  Must("ln rustc rustup");
  Script("gcc", "echo gcc 1.0");
  EXPECT_THAT(Describe({"ccache", "rustup", "rustc", "gcc"}), IsEmpty());
}

TEST_F(Toolchain, AsksAgainOnlyWhenTheCompilerChanges) {
  Compiler("gcc", "gcc 12.2.0\n");
  EXPECT_THAT(Describe({"gcc"}), ElementsAre("gcc 12.2.0"));
  Write("gcc.txt", "gcc 13.1.0\n");
  EXPECT_THAT(Describe({"gcc"}), ElementsAre("gcc 12.2.0"));
  Must("echo >>gcc");
  EXPECT_THAT(Describe({"gcc"}), ElementsAre("gcc 13.1.0"));
}

TEST_F(Toolchain, NamesCudaLibraries) {
  EXPECT_THAT(Describe({}, {"libcudart.so.13.0.88", "libcudnn.so.9", "libcudnn_ops.so.9", "libnvrtc-672ee683.so.11.2",
                            "libc.so.6"}),
              ElementsAre("cudart 13.0.88", "cudnn 9", "nvrtc 11.2"));
}

TEST_F(Toolchain, NamesOnlyTheDistributionsWhoseCodeWasLoaded) {
  Distribution("torch", "functorch\ntorch\n", "torch/__init__.py,sha256=x,1\n");
  Distribution("PyYAML", "yaml\n", "");
  Distribution("six", "", "six.py,,\n");
  Distribution("nvidia_nccl", "nvidia\n", "nvidia/nccl/lib/libnccl.so.2,,\n");
  Distribution("nvidia_cufft", "nvidia\n", "nvidia/cufft/lib/libcufft.so.12,,\n");
  Distribution("plugin", "plugin\n", "plugin/__init__.py,,\n");
  const std::string site = "lib/python3.12/site-packages/";
  EXPECT_THAT(Describe({}, {site + "torch/__pycache__/__init__.cpython-312.pyc", site + "yaml/_yaml.abi3.so",
                            site + "six.py", site + "nvidia/nccl/lib/libnccl.so.2", site + "plugin/data.json",
                            site + "plugin-1.0.dist-info/METADATA"}),
              ElementsAre("nccl 2", "nvidia-nccl 1.0+cu130", "pyyaml 1.0+cu130", "six 1.0+cu130", "torch 1.0+cu130"));
}

TEST_F(Toolchain, FollowsBytecodeInAPrivateCacheToItsSource) {
  Distribution("torch", "torch\n", "torch/__init__.py,,\n");
  Write("lib/python3.12/os.py", "");
  const std::string cache = "cache" + root().string() + "/lib/python3.12/";
  const Strings loaded = {cache + "encodings/utf_8.cpython-312.pyc",
                          cache + "site-packages/torch/__init__.cpython-312.pyc"};
  EXPECT_THAT(Describe({}, loaded), ElementsAre("python 3.12", "torch 1.0+cu130"));
  Write("include/python3.12/patchlevel.h", "#define PY_VERSION    \"3.12.4\"\n");
  EXPECT_THAT(Describe({}, loaded), ElementsAre("python 3.12.4", "torch 1.0+cu130"));
}

TEST_F(Toolchain, NamesWhatFetchContentTook) {
  Write("dep/a.h", "");
  Write("CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.14...4.0)
    project(p NONE)
    include(FetchContent)
    set(archive ${CMAKE_SOURCE_DIR}/dep-1.2.tar.gz)
    file(SHA256 ${archive} sum)
    FetchContent_Declare(ByBranch GIT_REPOSITORY ${CMAKE_SOURCE_DIR} GIT_TAG main)
    FetchContent_Declare(by_hash URL ${archive} URL_HASH SHA256=${sum})
    FetchContent_Declare(by_name URL ${archive})
    FetchContent_MakeAvailable(ByBranch by_hash by_name))");
  Must("git add dep; git commit -qm dep; tar czf dep-1.2.tar.gz dep; cmake -S . -B build");
  EXPECT_THAT(FetchedRevisions(Paths({"build/_deps/bybranch-src/dep/a.h", "build/_deps/by_hash-src/a.h",
                                      "build/_deps/by_name-src/a.h", "build/_deps/by_name-src/b.h",
                                      "build/_deps/other-build/a.o", "dep/a.h"})),
              ElementsAre("by_hash SHA256=" + Must("sha256sum dep-1.2.tar.gz").substr(0, 64), "by_name dep-1.2.tar.gz",
                          "bybranch " + Must("git rev-parse HEAD").substr(0, 40)));
}

TEST_F(Toolchain, ARevisionHoldsNoCredentials) {
  const auto revision = [&](const std::string& url) {
    Write("b/_deps/d-src/a.h", "");
    Write("b/CMakeFiles/fc-stamp/d/d-urlinfo.txt", "url(s)=" + url + "\nhash=\n");
    return FetchedRevisions(Paths({"b/_deps/d-src/a.h"})).at(0);
  };
  EXPECT_EQ(revision("https://ann:pw@host.invalid/key/v1.zip?token=a/b"), "d v1.zip");
  EXPECT_EQ(revision("https://ann:pw@host.invalid"), "d unknown");
}

}  // namespace
}  // namespace assay
