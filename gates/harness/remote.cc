// `--on` gives the verdict that the content deserves, on the host that suits each gate. ssh.cc has the real transport.
#include "gates/harness/remote.h"

#include "records/build_result.h"

namespace assay::test {
namespace {

using Remote = WithHosts;

TEST_F(Remote, ABuildIsKeptThereAndItsResultAndLogLandHere) {
  WriteSample(*this, Builder::kMake);
  Commit();
  EXPECT_EQ(Said(RunGate("--on a")), "pass");
  Replace("src/add.h", "BIAS 0", "BIAS 1");
  const GateResult failed = RunGate("--on a");
  EXPECT_THAT(Said(failed), Is("fail"));
  EXPECT_EQ(failed.build, records::Build::kIncremental);
  EXPECT_THAT(failed.log, StartsWith(root() / ".assay/logs/g"));
  EXPECT_EQ(ReadFile(failed.log), "FAIL\n");
  EXPECT_FALSE(Stat(root() / ".assay/scratch/run"));
  Write("src/add.h", "nonsense");
  EXPECT_THAT(Run("assay run --on a"), AllOf(Exits(1, "add.h:1"), Exits(1, "next: assay run g --on a")));
}

TEST_F(Remote, ACardIsSharedThereOnlyWhenAskedFor) {
  Script(Home("a") / "bin/nvidia-smi", "case $1 in --query-gpu=*) cat \"$HOME/cards\" ;; *) echo GPU-aaaa, 42 ;; esac");
  Gate("gpus = 1\nwatch = false\n" + Plain("echo ok"));
  EXPECT_THAT(Said(RunGate("--on a --wait 0")), Is("not_measured", "in use by pid 42"));
  EXPECT_TRUE(RunGate("--on a --wait 0 --share-card").shared_card);
}

TEST_F(Remote, OnlyChangedContentIsSent) {
  Must("mkdir many; touch many/a-file-with-a-long-name-{1..500}; head -c 3000000 /dev/urandom >big; echo 1 >small");
  Gate(Plain("sha256sum big small >$OUTSIDE/seen; echo ok"));
  Must("assay run --on a; echo 2 >small; assay run --on a");
  EXPECT_LT(Stat(outside() / "sent").value().size, 4000);
  EXPECT_EQ(ReadFile(outside() / "seen"), Must("sha256sum big small"));
}

TEST_F(Remote, TheGateSeesTheTreeWhateverBecameOfTheMirror) {
  Script("look",
         "find . -name .git -prune -o -name .assay -prune -o -printf '%y %p %l\\n' | sort; find * -perm -100 | sort; "
         "cat one");
  Gate(Plain("./look >$OUTSIDE/seen; echo ok"));
  Must("mkdir d gone; echo 1 >one; touch d/f gone/f e x; ln -s one link; assay run --on a");
  const std::string mirror = ShellQuote(MirrorOn("a").native());
  for (const std::string& change :
       {std::string("rm -r gone d e; touch d; mkdir e; touch e/f; chmod +x x; ln -sf x link"),
        "cd " + mirror + "; echo 9 >one; chmod -x x; mkdir -p left/over; touch left/over/f new",
        "cd " + mirror + "; rm -r e; ln -s $OUTSIDE e; rm one; mkdir one", std::string("rm .assay/hosts/*; rm x"),
        "echo >" + mirror + ".listing; rm d"}) {
    Must(change);
    EXPECT_EQ(Said(RunGate("--on a")), "pass") << change;
    EXPECT_EQ(ReadFile(outside() / "seen"), Must("./look")) << change;
  }
  EXPECT_FALSE(Stat(outside() / "f"));
}

TEST_F(Remote, IgnoredFilesDoNotTravelAndThoseOfTheHostStay) {
  Write(".gitignore", "*.bin\ndeps/\n");
  Write("deps/x", "ours");
  Gate("build = 'true'\nfiles = ['models/m.bin']\n" + Plain("grep -q theirs deps/x; echo ok") +
       "[mutants]\nshare = ['deps']");
  const Ran ran = Run("assay run --on a");
  EXPECT_THAT(ran, AllOf(Exits(3, "needs the file models/m.bin"), Exits(3, "put it in " + MirrorOn("a").native())));
  Write(MirrorOn("a") / "deps/x", "theirs");
  Write(MirrorOn("a") / "models/m.bin", "");
  EXPECT_EQ(Said(RunGate("--on a")), "pass");
}

TEST_F(Remote, WhatTheHostsUserPutThereServesEveryMirror) {
  Gate("files = ['m.bin']\n" + Plain("test -e venv/pyvenv.cfg; grep -q good v; echo ok"));
  Must("echo good >v; git add -A; git commit -qm good; git tag good; echo bad >v; git commit -qam bad");
  Run("assay run --on a");
  for (const char* path : {"m.bin", "venv/pyvenv.cfg", "left"}) {
    Write(MirrorOn("a") / path, "");
  }
  Write(MirrorOn("a") / "cache/.gitignore", "# Made by a tool.\n*\n");
  EXPECT_THAT(Run("assay run --on a"), Exits(1, "removing left, which the tree lacks"));
  EXPECT_TRUE(Stat(MirrorOn("a") / "cache/.gitignore"));
  EXPECT_THAT(Run("assay bisect g --good good --on a"),
              Exits(0, "first bad commit: " + Must("git rev-parse HEAD | tr -d '\\n'")));
}

TEST_F(Remote, AGateThatAsksGitAboutTheProjectIsNotMeasuredWhereThereIsNoRepository) {
  Write("d/notes", "TODO");
  for (const char* check :
       {"if git grep -q TOD[O]; then false; fi", "for f in $(git -c a.b=c -C d ls-files); do false; done"}) {
    Gate(Plain(fmt::format("{}; echo ok", check)));
    Commit();
    fs::remove(Home("b") / "bin/git");
    EXPECT_THAT(Said(RunGate()), Is("fail"));
    for (const char* flags : {"--on a", "--on b", "--clean"}) {
      EXPECT_THAT(Said(RunGate(flags)), Is("not_measured", "asks git about the project")) << check << flags;
    }
  }
  Gate("outputs = ['own/']\n" +
       Plain("git describe --dirty || true; git init -q own; git -C own ls-files; rm -rf own; echo ok"));
  EXPECT_EQ(Said(RunGate("--on b")), "pass");
  EXPECT_EQ(Said(RunGate("--clean")), "pass");
}

TEST_F(Remote, AGateThatWouldReadATrackedFileAboveItsProjectIsRefused) {
  Write("strict", "");
  Write("p/assay.toml",
        "version = 1\n[gate.g]\n" + Plain("test ! -e ../strict; echo ok") + "[gate.h]\n" + Plain("echo ok"));
  Commit();
  EXPECT_THAT(Run("cd p; assay run g --on a"), Exits(2, "../strict"));
  EXPECT_THAT(Run("cd p; assay run h --on a"), Exits(0, "1 pass"));
}

TEST_F(Remote, NeitherKeysNorTheAgentTravel) {
  Write("key", "-----BEGIN OPENSSH PRIVATE KEY-----\nsecret\n");
  Write("src/a", "");
  Gate(Plain("echo ok") + "[gate.narrow]\ninputs = ['src/']\n" + Plain("test -z \"${SSH_AUTH_SOCK-}\"; echo ok"));
  EXPECT_THAT(Said(RunGate("g --on a")), Is("not_measured", "key is an untracked private key"));
  EXPECT_EQ(Said(RunGate("narrow --on a", "SSH_AUTH_SOCK=/agent")), "pass");
  Run("git init -q sub; git -C sub commit -q --allow-empty -m empty; cp key sub; assay run narrow --on a");
  EXPECT_FALSE(Stat(MirrorOn("a") / "sub/key"));
  Run("rm -rf .git; assay run narrow --on a");
  EXPECT_THAT(Run("grep -rl 'OPENSSH PRIVATE' " + MirrorOn("a").native()).out, IsEmpty());
}

TEST_F(Remote, NamesOfAnyShapeReachNoShell) {
  const std::string odd = "it's $(touch $OUTSIDE) `x` a:b; \"c\"";
  AddHost(odd, "");
  Write(odd + "\n\xff", "x");
  Gate(Plain("test \"$(cat it*)\" = x; echo ok"));
  EXPECT_EQ(Said(RunGate("--on " + ShellQuote(odd))), "pass");
  EXPECT_THAT(Run("assay run --on=-oProxyCommand=x"), Exits(2, "starts with no dash"));
  EXPECT_THAT(Run("assay run --on a --runner plain -- true"), Exits(2, "--on"));
}

TEST_F(Remote, DeclaredOutputsComeBack) {
  Write("tracked.txt", "mine");
  Commit();
  for (const std::string build : {"", "build = 'true'\n"}) {
    Gate(build + "outputs = ['*.txt']\n" +
         Plain("mkdir -p out; echo $HOST | tee out/a.txt tracked.txt >other; echo ok"));
    EXPECT_EQ(Said(RunGate("--on a")), "pass");
    EXPECT_EQ(Read("out/a.txt") + Read("tracked.txt"), "a\nmine");
    EXPECT_FALSE(Stat(root() / "other"));
    Must("rm -r out");
  }
}

TEST_F(Remote, OutputsArriveWholeFromGatesThatRunTogetherAndNoneCostsAResult) {
  const std::string gate =
      "outputs = ['out/']\n" + Plain("mkdir -p out; head -c 9000000 /dev/zero >out/{{name}}; echo ok");
  Write("assay.toml", "version = 1\n[defaults]\n" + gate + "[gate.g]\n[gate.h]\n[gate.i]\n");
  Write(".gitignore", "out\n");
  Must("mkdir $OUTSIDE/out; ln -s $OUTSIDE/out out; assay run -j3 --on a");
  EXPECT_EQ(Must("stat -c %s out/*"), "9000000\n9000000\n9000000\n");
  EXPECT_THAT(Run("rm out; touch out; assay run g --on a"), Exits(0, "the output out/g was not kept"));
}

TEST_F(Remote, APassIsReusedOnlyOnItsOwnHost) {
  Gate(Plain("echo ok"));
  Must("assay run");
  EXPECT_THAT(RunGate("--changed --on a").ran_because, HasSubstr("another host"));
  EXPECT_TRUE(RunGate("--changed --on a").reused);
  EXPECT_FALSE(RunGate("--changed --on b").reused);
}

TEST_F(Remote, AnInstalledAssayServesWhenItIsThisOne) {
  Gate(Plain("echo ok"));
  Script(Home("a") / "bin/assay", "echo 'assay 0.0.1 (protocol 0) 00'");
  EXPECT_EQ(Said(RunGate("--on a")), "pass");
  Script(Home("b") / "bin/uname", "echo Linux riscv");
  EXPECT_THAT(Said(RunGate("--on b")), Is("not_measured", "it is Linux riscv, where this assay"));
  fs::create_symlink(gates::BinaryFolder() / "assay", Home("b") / "bin/assay");
  EXPECT_EQ(Said(RunGate("--on b")), "pass");
  EXPECT_THAT(ListFolder(Home("b") / ".cache/assay/remote/programs"), IsEmpty());
}

TEST_F(Remote, AnUnreachableHostIsNamedHereAndNotInTheBlock) {
  Gate(Plain("echo ok") + "[gate.h]\n" + Plain("echo ok"));
  EXPECT_THAT(Said(RunGate("g --on me@secret")), Is("not_measured", "cannot connect: hop: no route to me@secret"));
  EXPECT_THAT(Run("assay run -j2 --on me@secret"), Exits(3, "2 not_measured"));
  EXPECT_THAT(Run("assay evidence").out, AllOf(HasSubstr("on another host"), Not(HasSubstr("secret"))));
  EXPECT_THAT(Said(RunGate("g --on a", "ASSAY_SSH=no-such-hop")), Is("not_measured", "no-such-hop"));
}

TEST_F(Remote, ARunWhoseConnectionIsLostMayHaveFailed) {
  Gate(Plain("test ! -e $OUTSIDE/cut || { kill -KILL $(cat $OUTSIDE/hop.pid); sleep 200; }; echo ok"));
  Commit();
  Must("assay run --on a; touch $OUTSIDE/cut");
  EXPECT_THAT(Said(RunGate("--on a")), Is("not_measured", "the connection was lost"));
  Run("assay evidence --out $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("not_measured"));
}

TEST_F(Remote, TwoCommandsAtOnceKeepTheirOwnContent) {
  Write("word", "first");
  Gate(Plain("was=$(cat word); touch $OUTSIDE/$was; await test -e $OUTSIDE/second; test $(cat word) = $was; echo ok"));
  EXPECT_THAT(Run("assay run --on a & await test -e $OUTSIDE/first; echo second >word; assay run --on a && wait $!"),
              Exits(0, "1 pass"));
}

class SeveralHosts : public Remote {
 public:
  static std::string Noting(const std::string& more = "true") {
    return Plain("echo ${HOST-here} >>$OUTSIDE/ran; " + more + "; echo ok");
  }
  std::string Where(const std::string& command) const {
    return ReplaceAll(Must(": >$OUTSIDE/ran; " + command + " >&2; sort $OUTSIDE/ran"), "\n", " ");
  }
};

TEST_F(SeveralHosts, EachGateGoesToTheFirstThatSuitsIt) {
  Gate("gpus = 1\nwatch = false\nmin_compute = '9.0'\n" + Noting() + "[gate.any]\ngpus = 1\nwatch = false\n" +
       Noting() + "[gate.cpu]\n" + Noting());
  EXPECT_EQ(Where("assay run --on local --on absent --on b --on a"), "a b here ");
  EXPECT_THAT(Said(RunGate("g --on b --on absent")),
              AllOf(Is("not_measured", "this machine has NVIDIA A100"), HasSubstr("no route to absent")));
}

TEST_F(SeveralHosts, RequireOnIsMetInOneCommand) {
  Gate("gpus = 1\nwatch = false\nrequire_on = ['8.0', '9.0']\n" +
       Noting("touch $OUTSIDE/in$HOST; await test -e $OUTSIDE/ina -a -e $OUTSIDE/inb"));
  Commit();
  AddHost("c", kH100);
  EXPECT_EQ(Where("assay run --on a --on c --on b"), "a b ");
  Must("assay evidence --out $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("fresh"));
  Where("assay run --on a --on b");  // Now each finds the other's file at its first look.
  EXPECT_EQ(Where("assay run --changed --on a --on b"), "");
  EXPECT_THAT(Run("assay run --on a --on c"), Exits(3, "no host gives it a card of compute 8.0"));
}

TEST_F(SeveralHosts, APassOnOneHidesNoFailureOnAnother) {
  Gate("gpus = 1\nwatch = false\nrequire_on = ['8.0', '9.0']\n" +
       Plain("test $HOST = a; await grep -q ^fail $OUTSIDE/said; echo ok"));
  EXPECT_EQ(Run("assay run --on a --on b --junit $OUTSIDE/j.xml >$OUTSIDE/said").code, 1);
  EXPECT_THAT(ReadFile(outside() / "said"),
              AllOf(testing::ContainsRegex("pass .* NVIDIA H100 on a"), HasSubstr("1 gate: 1 fail")));
  EXPECT_THAT(ReadFile(outside() / "j.xml"), HasSubstr("<failure"));
  Write("assay.toml", Read("assay.toml") + "[lane.l]\ngates = ['g']\nhosts = ['a', 'b']");
  EXPECT_THAT(Run("assay nightly l --out $OUTSIDE/night"), Exits(1, "1 fail"));
  EXPECT_THAT(Run("assay merge $OUTSIDE/night"), Exits(1, ""));
  EXPECT_THAT(Run("assay nightly l --on a --on absent"), Exits(3, "no host gives it a card of compute 8.0"));
  EXPECT_THAT(Run("assay run --on a --on b --repeat 2").out, Not(HasSubstr("flaky")));
}

TEST_F(SeveralHosts, ALaneMayNameThem) {
  Gate("lanes = ['far', 'near']\n" + Noting() + "[gate.h]\n" + Noting() + "[lane.far]\nhosts = ['b']");
  EXPECT_EQ(Where("assay run"), "b here ");
  EXPECT_EQ(Where("assay run --lane near"), "here ");
  EXPECT_EQ(Where("assay run --lane far --on a"), "a ");
  EXPECT_EQ(Where("assay run --on local"), "here here ");
  Replace("assay.toml", "['b']", "['-b']");
  EXPECT_THAT(Run("assay list"), Exits(2, "starts with no dash"));
}

TEST_F(SeveralHosts, ANightRunsItsGatesMutantsAndProbesThere) {
  Write(outside() / "said", Undisturbed(R"({"kind":"own","version":1,"samples_ms":[1,1,1,1,1]})"
                                        "\n"));
  Script(outside() / "bin/assay-probe-own", "echo \"$HOST:$1\" >>$OUTSIDE/ran; cat $OUTSIDE/said >>$ASSAY_RECORDS");
  Write("two", "2\n");
  Gate("gpus = 1\nwatch = false\nrequire_on = ['8.0', '9.0']\n" + Plain("grep -q 2 two; echo ok") +
       "[lane.l]\ngates = ['g']\nprobes = ['own $HOST']\nhosts = ['b', 'a']");
  WriteMutant(*this, "three", "echo 3 >two");
  EXPECT_EQ(Where("assay nightly l --run-id 1 --out $OUTSIDE/1.jsonl"), "b:b ");
  EXPECT_THAT(Run("assay merge $OUTSIDE/1.jsonl --run-id 1"), Exits(0, ""));
  EXPECT_THAT(ReadFile(outside() / "1.jsonl"), AllOf(HasSubstr(R"("outcome":"killed")"), HasSubstr("A100")));
  EXPECT_EQ(Where("assay probe own '$x' --on a"), "a:$x ");
  EXPECT_EQ(Where("(cd $OUTSIDE; assay probe own y --on b)"), "b:y ");
}

TEST_F(Remote, AProbeTravelsWithItsLibraries) {
  EXPECT_THAT(Run("ln -s $(command -v assay) $OUTSIDE/bin/assay-probe-real; assay probe real nonsense --on a"),
              Exits(2, "unknown command 'nonsense'"));
}

class BuildOnly : public Remote {
 public:
  BuildOnly() {
    WriteSample(*this, Builder::kMake, "gpus = 1\nwatch = false\nlanes = ['gpu']\n[lane.gpu]\nhosts = ['absent']\n");
  }
};

TEST_F(BuildOnly, ItNeedsNoCardAndIsNoEvidence) {
  Commit();
  EXPECT_THAT(Run("assay run --build-only --lane gpu"), Exits(0, "1 built; none was run"));
  EXPECT_THAT(Run("assay run --build-only --on a"), Exits(0, "1 built"));
  Run("assay evidence --out $OUTSIDE/body");
  EXPECT_THAT(Said(Verify()), Is("missing"));
  Write("src/add.h", "nonsense");
  const Ran ran = Run("assay run --build-only --json");
  EXPECT_EQ(ran.code, 1);
  EXPECT_THAT(ReadFile(ran.Only<records::BuildResult>().log), HasSubstr("add.h:1"));
}

TEST_F(BuildOnly, WhatItCannotBuildIsNotMeasured) {
  Write("assay.toml", Read("assay.toml") + "[gate.script]\n" + Plain("false") + "[gate.compiles]\n" + Plain("make"));
  EXPECT_THAT(Run("assay run --build-only g script"), Exits(0, "1 with nothing to build"));
  EXPECT_THAT(Run("assay run --build-only script"), Exits(3, "no selected gate has a `build`"));
  EXPECT_THAT(Run("assay run --build-only"), Exits(3, "its command compiles"));
  EXPECT_THAT(Run("assay run --build-only --junit j.xml"), Exits(2, "runs no gate"));
}

TEST_F(BuildOnly, AMissingCompilerIsNamed) {
  for (const std::string build : {"gcc-0 a.c", "sh -c \"gcc-0 a.c\"", "make CC=gcc-0 src/add.o"}) {
    Gate("build = '" + build + "'\n" + Plain("echo ok"));
    EXPECT_THAT(Said(RunGate("--on a")), Is("fail", "it found no gcc-0")) << build;
  }
  Gate(Plain("cargo-0 test"));
  EXPECT_THAT(Said(RunGate("--on a")), Is("fail", "it found no cargo-0"));
}

}  // namespace
}  // namespace assay::test
