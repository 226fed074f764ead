// The projects that random_edits.cc edits. Their builds miss dependencies, as real ones do.
//
// Each test prints one line, "saw VALUE... end", of the values that reached it.
#pragma once

#include "gates/harness/edits.h"

namespace assay::test {

struct EditedGate {
  std::string name, build, command;
};

struct EditedProject {
  Files files;
  std::vector<Edit> edits;  // Those that only this project has.
  std::string keys;         // Of every gate.
  std::vector<EditedGate> gates;
  Env env;
};

// The gates are `one` and `data`, which run one program, and `two`. They have one build, or one for each program.
inline EditedProject CProject(const std::string& build, const std::string& target_prefix, Dice& dice) {
  EditedProject project{.keys = "runner = 'plain'\npass_line = '^ok'\n"};
  const bool builds_all = !dice.OneIn(3);
  const auto build_of = [&](const char* program) { return builds_all ? build : build + target_prefix + program; };
  project.gates = {{"one", build_of("one"), "build/one"},
                   {"data", build_of("one"), "build/one data/override.txt data/value.txt"},
                   {"two", build_of("two"), "build/two"}};
  project.files = {
      {"include/show.h", R"(int printf(const char*, ...);
extern int seen[32], count;
static void show(int value) { seen[count++] = value; }
static int finish(void) {
  int bad = 0;
  printf("saw");
  for (int i = 0; i < count; ++i) printf(" %d", seen[i]), bad |= seen[i] > 899;
  printf(" end\n%s\n", bad ? "bad" : "ok");
  return bad;
}
)"},
      {"include/a.h", "#include <deep.h>\n#define A 101\n"},
      {"include/deep.h", "#define DEEP 102\n"},
      {"include/b.h", "#define B 103\n"},
      {"spare/b.h", "#define B 104\n"},
      {"src/a.c", "#include \"show.h\"\n#include \"a.h\"\nvoid a(void) { show(A); show(DEEP); show(105); }\n"},
      {"plugins/p.c",
       "#include \"show.h\"\n#include \"b.h\"\n__attribute__((constructor)) static void p(void) { show(B); }\n"},
      {"tests/one.c", R"(#include "show.h"
#include "generated.h"
int seen[32], count, fscanf(void*, const char*, ...);
void a(void), *fopen(const char*, const char*);
int main(int argc, char** argv) {
  a(); show(GENERATED); show(FLAG);
  for (int i = 1, value; i < argc; ++i) {
    void* file = fopen(argv[i], "r");
    if (file && fscanf(file, "%d", &value) == 1) show(value);
  }
  return finish();
}
)"},
      {"tests/two.c", R"(#include "show.h"
#include "config.h"
int seen[32], count;
int main(void) {
#if __has_include("optional.h")
#include "optional.h"
#endif
#ifdef FAST
  show(106);
#endif
  show(LEVEL);
  return finish();
}
)"},
      {"generate.sh", "echo \"#define GENERATED $(cat \"$(dirname \"$0\")/generated.txt\")\" >\"$1\"\n"},
      {"generated.txt", "107\n"},
      {"flags.txt", "-DFLAG=108\n"},
      {"config.h.in", "#define LEVEL @LEVEL@\n"},
      {"data/value.txt", "109\n"},
  };
  project.edits = {
      AddOrDelete("first/deep.h", "#define DEEP 111\n"),
      AddOrDelete("src/a.h", "#define A 112\n#define DEEP 113\n"),
      AddOrDelete("first/generated.h", "#define GENERATED 114\n"),
      AddOrDelete("tests/config.h", "#define LEVEL 115\n"),
      AddOrDelete("include/optional.h", "show(116);\n"),
      AddOrDelete("plugins/q.c",
                  "#include \"show.h\"\n__attribute__((constructor)) static void q(void) { show(117); }\n"),
      AddOrDelete("data/override.txt", "118\n"),
      Rename("spare/b.h", "include/b.h"),
      Rename("include/a.h", "first/a.h"),
      Rename("plugins/p.c", "plugins/r.c"),
      Rename("plugins/p.c", "spare/p.c"),
      Rename("src/a.c", "src/renamed.c"),
      Flip("config.h.in", "@LEVEL@\n", "@LEVEL@ + 1\n"),
      AppendTo(".c", "// A remark."),
      AppendTo(".h", "// A remark."),
      AppendTo(".c", "#error"),
  };
  return project;
}

inline EditedProject CMakeProject(const std::string& generator, Dice& dice) {
  const std::string guard = dice.Among(Strings{"", "", "test -e build/CMakeCache.txt || ", "test -d build || "});
  EditedProject project =
      CProject(guard + "cmake -B build -G '" + generator + "' && cmake --build build -j1", " --target ", dice);
  const std::string lists = "CMakeLists.txt";
  project.files["options.cmake"] = "option(FAST \"\" OFF)\nset(LEVEL 121 CACHE STRING \"\")\n";
  project.files[lists] = R"(cmake_minimum_required(VERSION 3.20)
set(CMAKE_C_COMPILER_ID GNU)
set(CMAKE_C_COMPILER_ID_RUN ON)
set(CMAKE_C_COMPILER_VERSION 12)
set(CMAKE_C_STANDARD_COMPUTED_DEFAULT 17)
set(CMAKE_C_EXTENSIONS_COMPUTED_DEFAULT ON)
set(CMAKE_C_COMPILER_FORCED ON)
project(edited C)
configure_file(options.cmake options.cmake)
include(${CMAKE_BINARY_DIR}/options.cmake)
include(local.cmake OPTIONAL)
include_directories(first include ${CMAKE_BINARY_DIR})
configure_file(config.h.in config.h)
file(STRINGS flags.txt flags)
file(GLOB sources src/*.c)
file(GLOB plugins plugins/*.c)
add_custom_command(OUTPUT generated.h COMMAND sh ${CMAKE_SOURCE_DIR}/generate.sh generated.h DEPENDS generate.sh)
add_library(parts STATIC ${sources})
add_executable(one tests/one.c)
target_sources(one PRIVATE generated.h)
target_link_libraries(one parts)
target_compile_options(one PRIVATE ${flags})
add_executable(two tests/two.c ${plugins})
if(FAST)
  add_compile_definitions(FAST)
endif()
)";
  project.edits.insert(project.edits.end(), {
                                                Flip("options.cmake", "OFF", "ON"),
                                                Flip(lists, "STATIC", "SHARED"),
                                                Flip(lists, "first include", "spare include"),
                                                CommentOut(lists, "add_executable(two"),
                                                CommentOut(lists, "configure_file(config"),
                                                CommentOut(lists, "configure_file(options"),
                                                CommentOut(lists, "add_custom_command"),
                                                CommentOut(lists, "target_sources"),
                                                AddOrDelete("local.cmake", "set(LEVEL 122)\n"),
                                                AppendTo(lists, "# A remark."),
                                            });
  return project;
}

inline EditedProject NinjaProject(Dice& dice) { return CMakeProject("Ninja", dice); }
inline EditedProject CMakeMakeProject(Dice& dice) { return CMakeProject("Unix Makefiles", dice); }

// Plugins get their headers from the compiler, tests name only some of theirs, and the library names none.
inline EditedProject MakeProject(Dice& dice) {
  EditedProject project = CProject("make -r", " build/", dice);
  project.files["options.mk"] = "FAST ?= 0\nLEVEL ?= 121\n";
  project.files["Makefile"] = R"make(include options.mk
-include local.mk
FLAGS := -Ifirst -Iinclude -Ibuild $(shell cat flags.txt) $(if $(filter 1,$(FAST)),-DFAST)
objects = $(patsubst %.c,build/%.o,$(wildcard $1/*.c))
all: build/one
all: build/two
build/one: build/tests/one.o build/parts.a; cc -o $@ $^
build/two: build/tests/two.o $(call objects,plugins); cc -o $@ $^
build/parts.a: $(call objects,src); ar rc $@ $^
build/tests/one.o: build/generated.h
build/tests/two.o: build/config.h
build/generated.h: generate.sh; mkdir -p build && sh generate.sh $@
build/config.h: ; mkdir -p build && sed s/@LEVEL@/$(LEVEL)/ config.h.in >$@
build/plugins/%.o: plugins/%.c; mkdir -p $(@D) && cc $(FLAGS) -MMD -c -o $@ $<
build/%.o: %.c; mkdir -p $(@D) && cc $(FLAGS) -c -o $@ $<
-include $(wildcard build/plugins/*.d)
)make";
  project.edits.insert(project.edits.end(), {
                                                Flip("options.mk", "FAST ?= 0", "FAST ?= 1"),
                                                Flip("Makefile", "-Ifirst", "-Ispare"),
                                                CommentOut("Makefile", "all: build/two"),
                                                CommentOut("Makefile", "build/config.h: ;"),
                                                CommentOut("Makefile", "build/tests/one.o: build/generated.h"),
                                                AddOrDelete("local.mk", "LEVEL = 122\n"),
                                                AppendTo("Makefile", "# A remark."),
                                            });
  return project;
}

// Its build script tells cargo of neither file that it reads.
inline EditedProject CargoProject(Dice& dice) {
  EditedProject project{.keys = "runner = 'cargo'\n", .env = {{"CARGO_NET_OFFLINE", "true"}}};
  const std::string build = dice.OneIn(2) ? "cargo test -j1 --no-run --tests" : "";
  project.gates = {{"one", build, "cargo test -j1 --test one -- --nocapture"},
                   {"two", build, "cargo test -j1 --test two -- --nocapture"}};
  project.files = {
      {"Cargo.toml", R"([package]
name = "edited"
version = "0.1.0"
edition = "2021"
[lib]
test = false
[features]
default = []
fast = []
[profile.dev]
debug = false
)"},
      {"Cargo.lock",
       "# This file is automatically @generated by Cargo.\n# It is not intended for manual editing.\n"
       "version = 3\n\n[[package]]\nname = \"edited\"\nversion = \"0.1.0\"\n"},
      {"build.rs", R"rust(use std::fs::*;
fn main() {
    println!("cargo:rerun-if-changed=build.rs");
    let value = read_to_string("override.txt").or(read_to_string("generated.txt")).unwrap();
    write(std::env::var("OUT_DIR").unwrap() + "/generated.rs", value).unwrap();
    println!("cargo:rustc-env=FLAG={}", read_to_string("flag.txt").unwrap());
}
)rust"},
      {"src/lib.rs", R"rust(pub mod a;
pub const GENERATED: i32 = include!(concat!(env!("OUT_DIR"), "/generated.rs"));
pub const FAST: i32 = if cfg!(feature = "fast") { 101 } else { 102 };
pub fn finish(seen: &[i32]) {
    println!("saw {:?} end", seen);
    assert!(seen.iter().all(|value| *value <= 899));
}
)rust"},
      {"src/a.rs", "pub fn a() -> i32 { 103 }\n"},
      {"spare/a.rs", "pub fn a() -> i32 { 104 }\n"},
      {"tests/one.rs", R"rust(use edited::*;
#[test]
fn one() { finish(&[a::a(), GENERATED, FAST, env!("FLAG").parse().unwrap()]); }
)rust"},
      {"tests/two.rs", R"rust(#[test]
fn two() { edited::finish(&[105, std::fs::read_to_string("data/value.txt").unwrap().trim().parse().unwrap()]); }
)rust"},
      {"generated.txt", "106\n"},
      {"flag.txt", "107"},
      {"data/value.txt", "108\n"},
  };
  project.edits = {
      AddOrDelete("override.txt", "111\n"),
      Rename("src/a.rs", "src/a/mod.rs"),
      Rename("spare/a.rs", "src/a.rs"),
      Rename("tests/two.rs", "spare/two.rs"),
      Flip("Cargo.toml", "default = []", "default = [\"fast\"]"),
      Flip("build.rs", "    write(", "    // write("),
      AppendTo(".rs", "// A remark."),
      AppendTo(".rs", "unfinished"),
  };
  return project;
}

inline EditedProject PytestProject(Dice& dice) {
  EditedProject project{.keys = "runner = 'pytest'\n",
                        .env = {{"PYTHONPATH", "first:src"}, {"PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1"}}};
  const std::string build = dice.OneIn(3) ? "mkdir -p build && cp generated.txt build/" : "";
  project.gates = {{"one", build, "pytest -s tests/test_one.py"}, {"two", build, "pytest -s tests/test_two.py"}};
  project.files = {
      {"pytest.ini", "[pytest]\nlevel = 101\n"},
      {"conftest.py", R"(import pytest
def pytest_addoption(parser): parser.addini("level", ""); parser.addoption("--fast", default=False)
@pytest.fixture
def given(): return 102
)"},
      {"src/show.py", "def finish(*seen):\n    print('saw', *seen, 'end')\n    assert max(map(int, seen)) <= 899\n"},
      {"src/parts/__init__.py", ""},
      {"src/parts/a.py", "from deep import DEEP\nA = 103\n"},
      {"spare/a.py", "A = 104\nDEEP = 105\n"},
      {"src/deep.py", "DEEP = 106\n"},
      {"tests/test_one.py", R"(from parts.a import A, DEEP
from show import finish
def test_one(given, pytestconfig):
    finish(A, DEEP, given, pytestconfig.getini("level"), 107 if pytestconfig.getoption("fast") else 108)
)"},
      {"tests/test_two.py", R"(from pathlib import Path
from show import finish
try: from optional import OPTIONAL
except ImportError: OPTIONAL = 109
def test_two():
    finish(OPTIONAL, *(int(file.read_text()) for file in sorted([*Path("data").glob("*"), *Path("build").glob("*")])))
)"},
      {"generated.txt", "110\n"},
      {"data/value.txt", "111\n"},
  };
  project.edits = {
      AddOrDelete("first/deep.py", "DEEP = 112\n"),
      AddOrDelete("tests/deep.py", "DEEP = 113\n"),
      AddOrDelete("src/parts/a/__init__.py", "A = 114\nDEEP = 115\n"),
      AddOrDelete("src/optional.py", "OPTIONAL = 116\n"),
      AddOrDelete("tests/conftest.py", "import pytest\n@pytest.fixture\ndef given(): return 117\n"),
      AddOrDelete("data/more.txt", "118\n"),
      Rename("spare/a.py", "src/parts/a.py"),
      Rename("src/deep.py", "first/deep.py"),
      Rename("tests/test_two.py", "spare/test_two.py"),
      Flip("conftest.py", "default=False", "default=True"),
      AppendTo(".py", "# A remark."),
      AppendTo(".py", "unfinished ("),
  };
  return project;
}

}  // namespace assay::test
