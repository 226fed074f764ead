// Claim: what a command does with files is seen, whoever runs it and whatever it is, or the observation says that it
// was not.
//
// This gate is not observed itself, so that the listener under test is its own and not that of the assay above it.
#include <unistd.h>

#include <algorithm>

#include "gates/harness/support.h"
#include "tools/assay/observe/observation.h"
#include "tools/assay/process/supervisor.h"

namespace assay::test {
namespace {

class Observing : public InProject {
 protected:
  void Observe(const std::string& script) {
    const Finished finished = Supervise({{"bash", "-ec", script}, root(), env, outside() / "log", {60}, {}, true});
    ASSERT_TRUE(finished.ending.clean()) << ReadFile(outside() / "log");
    seen = *finished.observed;
  }

  SeenFile File(const std::string& path) const {
    const auto found = std::ranges::find(seen.files, (root() / path).native(), &SeenFile::path);
    return found == seen.files.end() ? SeenFile() : *found;
  }

  // The names of the project's files that the step which wrote this one has read.
  Strings ReadByMakerOf(const std::string& path) const {
    Strings names;
    for (const auto& [index, uses] : seen.steps.at(File(path).writer).uses) {
      const SeenFile& file = seen.files[index];
      if ((uses & Use::kRead) != 0 && file.existed() && Within(root(), file.path)) {
        names.emplace_back(BaseName(file.path));
      }
    }
    return names;
  }

  Observation seen;
};

TEST_F(Observing, EachUseIsTold) {
  Must(
      "mkdir folder; echo | tee read sized replaced appended removed target folder/deep; ln -s target link; cp "
      "/bin/true program");
  Observe(
      "cat read link; test -s sized; test -e absent || true; echo >replaced; cat replaced; echo >>appended; rm "
      "removed\n"
      "ls folder; ./program; cd folder; cat ../folder/./deep");
  EXPECT_EQ(seen.gap, "");
  EXPECT_EQ(File("read").uses, Use::kRead);
  EXPECT_EQ(File("folder/deep").uses & Use::kRead, Use::kRead);
  EXPECT_EQ(File("link").uses, Use::kFollowed);
  EXPECT_EQ(File("target").uses, Use::kRead);
  EXPECT_EQ(File("sized").uses, Use::kSought | Use::kSized);
  EXPECT_NE(File("absent").uses & Use::kSought, 0);
  EXPECT_FALSE(File("absent").existed());
  EXPECT_EQ(File("replaced").uses, Use::kWritten);
  EXPECT_EQ(File("appended").uses, Use::kAppended | Use::kWritten);
  EXPECT_TRUE(File("removed").written());
  EXPECT_EQ(File("folder").names, NamesVersion(root() / "folder"));
  EXPECT_TRUE(File("program").executed);
}

TEST_F(Observing, AStaticProgramsThreadsAndAScriptsInterpreterAreSeen) {
  Write("t.c",
        "#include <pthread.h>\n#include <stdio.h>\nvoid* f(void* p) { return fopen(\"data\", \"r\"); }\n"
        "int main(void) { pthread_t t; pthread_create(&t, 0, f, 0); return pthread_join(t, 0); }\n");
  Must("cc -static -pthread t.c -o t; echo >data; cp /bin/sh own-sh; echo \"#!$PWD/own-sh\" >script; chmod +x script");
  Observe("env -i setsid -w ./t; ./script");
  EXPECT_EQ(File("data").uses, Use::kRead);
  EXPECT_TRUE(File("own-sh").executed);
}

TEST_F(Observing, ARingThatOnlyReadsIsObservedAndOneThatOpensIsNot) {
  Write("t.c", R"(#include <fcntl.h>
#include <linux/io_uring.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int n, char** v) {
  struct io_uring_params p = {0};
  int ring = syscall(SYS_io_uring_setup, 1, &p);
  if (ring < 0) return 3;
  char byte, *sq = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQ_RING);
  struct io_uring_sqe* request = mmap(0, 4096, PROT_READ | PROT_WRITE, MAP_SHARED, ring, IORING_OFF_SQES);
  if (n > 1) *request = (struct io_uring_sqe){.opcode = IORING_OP_OPENAT, .fd = AT_FDCWD, .addr = (long)v[1]};
  else *request = (struct io_uring_sqe){.opcode = IORING_OP_READ, .fd = open("t.c", 0), .addr = (long)&byte, .len = 1};
  *(unsigned*)(sq + p.sq_off.tail) = 1;
  return syscall(SYS_io_uring_enter, ring, 1, 1, IORING_ENTER_GETEVENTS, 0, 0) != 1;
})");
  Must("cc t.c -o t");
  if (Run("./t && printf '6.1\\n%s\\n' $(uname -r) | sort -CV").code != 0) {
    GTEST_SKIP() << "this needs io_uring and Linux 6.1";
  }
  Observe("./t");
  EXPECT_THAT(seen.ring_users, testing::IsEmpty());
  Observe("./t t.c");
  EXPECT_THAT(seen.ring_users, ElementsAre((root() / "t").native()));
}

TEST_F(Observing, EachRecipeIsAStepAndKeepsAFileThatIsRenamed) {
  Must("echo | tee a.in b.in");
  Write("Makefile", "all: a\n\t$(MAKE) b\na:\n\tcat a.in | tr a b >a.new\n\tmv a.new a\nb:\n\tcp b.in b\n");
  Observe("make");
  EXPECT_THAT(ReadByMakerOf("a"), ElementsAre("a.in"));
  EXPECT_THAT(ReadByMakerOf("b"), ElementsAre("b.in"));
}

TEST_F(Observing, AFileThatIsMovedWasOpenedOnlyIfItIsReadUnderALaterName) {
  Must("mkdir old; echo | tee old/read old/unread twice");
  Observe("mv old new; cat new/read; mv twice second; mv second third; cat third");
  EXPECT_EQ(File("old/read").uses & (Use::kRead | Use::kOnlyMoved), Use::kRead);
  EXPECT_EQ(File("twice").uses & (Use::kRead | Use::kOnlyMoved), Use::kRead);
  EXPECT_EQ(File("old/unread").uses & Use::kOnlyMoved, Use::kOnlyMoved);
}

TEST_F(Observing, AnAssayInsideAnotherIsObservedAtAnyDepthAndOnlyForItsOwnGate) {
  Must("echo ok >word; echo >other");
  Write("assay.toml", "[gate.g]\n" + Plain("cat word; sleep 0.2") + "[gate.h]\n" +
                          Plain("for i in 1 2 3; do cat other; sleep 0.05; done; echo ok"));
  Write(outside() / "middle/assay.toml", "[gate.m]\n" + Plain("cd $OUTSIDE/../project; assay run -j2 >&2; echo ok"));
  Must("git init -q $OUTSIDE/middle");
  Observe("cd $OUTSIDE/middle; assay run");
  EXPECT_NE(File("word").uses & Use::kRead, 0);
  const GateResult reused = RunGate("g --changed", "echo 2 >other;");
  EXPECT_EQ(reused.unobserved, "");
  EXPECT_TRUE(reused.reused) << reused.ran_because;
  EXPECT_THAT(Said(RunGate("g --changed", "echo FAIL >word;")), Is("fail"));
}

TEST_F(Observing, AnOrdinaryUserIsObservedAndIsToldWhatCannotGainPrivileges) {
  std::string as_user;
  if (geteuid() == 0) {
    REQUIRE_PROGRAM("setpriv");
    as_user = "PATH=$OUTSIDE/bin:/usr/bin:/bin HOME=$OUTSIDE setpriv --reuid=65534 --regid=65534 --clear-groups";
  }
  WriteSample(*this, Builder::kMake);
  Write("assay.toml", Read("assay.toml") + "[gate.h]\n" + Plain("$OUTSIDE/raises"));
  Must("cp $(command -v assay) $OUTSIDE/bin; cp /bin/false $OUTSIDE/raises");
  Must("if [ $EUID = 0 ]; then chown -R 65534 ..; fi; chmod u+s $OUTSIDE/raises");
  EXPECT_EQ(RunGate("g", as_user).unobserved, "");
  const GateResult result = RunGate("g", "echo '#define BIAS 1' >src/add.h; " + as_user);
  EXPECT_THAT(Said(result), Is("fail"));
  EXPECT_EQ(result.build, records::Build::kIncremental);
  EXPECT_THAT(Said(RunGate("h", as_user)), Is("fail", "add `observe = false` to [gate.h]"));
}

// PIN(2026-12-31): Reuse.AServerThatReadsForTheGateLeavesItUnobserved and its mutant reuse-server-unnoticed belong to
// this gate. In an observed gate, the outer assay would do the observing that they test.
TEST_F(Observing, AServerThatReadsForTheGateLeavesItUnobserved) {
  REQUIRE_PROGRAM("python3");
  Write("word", "ok\n");
  Write("ask.py",
        "import os, socket\ns = socket.socket(socket.AF_UNIX)\ns.connect(os.environ['OUTSIDE'] + '/s')\n"
        "print(s.recv(99).decode())\n");
  Write("serve.py",
        "import os, socket\ns = socket.socket(socket.AF_UNIX)\ns.bind(os.environ['OUTSIDE'] + '/s')\ns.listen()\n"
        "open(os.environ['OUTSIDE'] + '/up', 'w')\nwhile True: s.accept()[0].send(open('word', 'rb').read())\n");
  Gate(Plain("python3 ask.py"));
  const Ran ran =
      Run("python3 serve.py >/dev/null 2>&1 & trap 'kill $!' EXIT; await test -e $OUTSIDE/up\n"
          "assay run --json; echo FAIL >word; assay run --changed --json");
  const std::vector<GateResult> results = ran.All<GateResult>();
  ASSERT_EQ(results.size(), 2) << ran;
  EXPECT_THAT(results[0].unobserved, HasSubstr("a server that it had not started"));
  EXPECT_THAT(Said(results[1]), Is("fail"));
}

TEST_F(Observing, APortOfItsOwnDoesNotHideAnothersServer) {
  REQUIRE_PROGRAM("python3");
  Write("call.py", R"(import socket, sys
own = socket.create_server(('127.0.0.1', 0))
for port in [own.getsockname()[1], *sys.argv[1:]]: socket.socket().connect(('127.0.0.1', int(port)))
)");
  Write("serve.py", R"(import os, socket, time
server = socket.create_server(('127.0.0.1', 0))
os.symlink(str(server.getsockname()[1]), os.environ['OUTSIDE'] + '/port')
time.sleep(300)
)");
  Gate(Plain("python3 call.py $PORT; echo ok"));
  EXPECT_EQ(RunGate().unobserved, "");
  const Ran ran =
      Run("python3 serve.py >/dev/null 2>&1 & trap 'kill $!' EXIT; await test -L $OUTSIDE/port\n"
          "PORT=$(readlink $OUTSIDE/port) assay run --json");
  EXPECT_THAT(ran.Only<GateResult>().unobserved, HasSubstr("a server that it had not started, at port"));
}

TEST_F(Observing, LeakSanitizerStillFindsALeak) {
  Write("t.c",
        "#include <stdio.h>\n#include <stdlib.h>\nint main(int n, char** v) { puts(\"ok\"); fflush(stdout);\n"
        "  for (int i = 1; i < 9 * n - 8; ++i) *(volatile char*)malloc(99) = 1; }\n");
  const std::string build = "build = 'mkdir -p build; cc -fsanitize=address t.c -o build/t'\n";
  Gate(build + Plain("build/t"));
  const GateResult sound = RunGate();
  EXPECT_EQ(Said(sound), "pass");
  EXPECT_EQ(sound.unobserved, "");
  Gate(build + Plain("build/t leak"));
  EXPECT_THAT(Run("assay run"), Exits(1, "leaked"));
}

TEST_F(Observing, UnderAnotherListenerTheResultSaysSoAndIsStillRight) {
  WriteSample(*this, Builder::kMake);
  Write("other.c", R"(#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>
int main(int n, char** v) {
  struct sock_filter allow = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  struct sock_fprog program = {1, &allow};
  prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
  dup(syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, SECCOMP_FILTER_FLAG_NEW_LISTENER, &program));
  return execvp(v[1], v + 1);
})");
  Must("cc other.c -o $OUTSIDE/bin/listening");
  const GateResult first = RunGate("", "listening");
  EXPECT_EQ(Said(first), "pass");
  EXPECT_THAT(first.unobserved, HasSubstr("another program is already observing"));
  EXPECT_THAT(Said(RunGate("--changed", "sed -i 's/BIAS 0/BIAS 1/' src/add.h; listening")), Is("fail"));
}

}  // namespace
}  // namespace assay::test
