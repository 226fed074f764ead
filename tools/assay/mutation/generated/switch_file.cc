#include "tools/assay/mutation/generated/switch_file.h"

#include <cstring>

namespace assay {
namespace {

// The header, as the run time below indexes it.
enum Word { kChosen, kArm = 2, kUnarmed, kUnread };

constexpr const char* kGccWarnings =
    "pragmas unused unused-value unused-variable unused-but-set-variable unused-parameter unused-but-set-parameter "
    "unused-function unused-result unused-macros old-style-cast useless-cast parentheses type-limits "
    "duplicated-branches "
    "duplicated-cond logical-op div-by-zero uninitialized maybe-uninitialized array-bounds stringop-overflow "
    "stringop-overread null-dereference nonnull sign-compare sign-conversion conversion float-conversion overflow "
    "zero-as-null-pointer-constant missing-declarations missing-prototypes redundant-decls shadow bool-compare "
    "tautological-compare int-in-bool-context logical-not-parentheses aggressive-loop-optimizations strict-overflow "
    "shift-count-overflow shift-overflow shift-negative-value format-overflow format-truncation use-after-free address "
    "misleading-indentation sequence-point infinite-recursion extra pedantic inline";

// It includes no header, since the file may yet set feature macros, and is C89 as well as C++. The symbols are weak, so
// each program and each shared library has one copy.
constexpr const char* kHost = R"(
#ifdef __cplusplus
extern "C" {
#endif
#define ASSAY_SHARED __attribute__((weak, visibility("hidden")))
char* assay_getenv(const char*) __asm__("getenv");
int assay_open(const char*, int, ...) __asm__("open");
int assay_close(int) __asm__("close");
void* assay_mmap(void*, unsigned long, int, int, int, long) __asm__("mmap");
void assay_perror(const char*) __asm__("perror");
ASSAY_SHARED unsigned* assay_mapped = 0;
ASSAY_SHARED unsigned char assay_quiet[ASSAY_SLOTS] = {0};
ASSAY_SHARED __attribute__((nothrow)) unsigned* assay_board(void) {
  unsigned* board = __atomic_load_n(&assay_mapped, __ATOMIC_ACQUIRE);
  if (!board) {
    const char* path = assay_getenv(ASSAY_VARIABLE);
    const int file = assay_open(path ? path : ASSAY_STRAY, 2);
    board = (unsigned*)assay_mmap(0, ASSAY_SLOTS * 4UL, 3, 1, file, 0);
    if (board == (unsigned*)-1L) { assay_perror("assay: cannot map the switch file of mutants"); __builtin_trap(); }
    assay_close(file);
    __atomic_store_n(&assay_mapped, board, __ATOMIC_RELEASE);
  }
  return board;
}
__attribute__((constructor)) static void assay_start(void) { assay_board(); }
ASSAY_SHARED __attribute__((nothrow, noinline)) int assay_hit(unsigned slot) {
  unsigned* board = assay_board();
  const int on = board[0] == slot;
  if ((on || board[0] == 0) && !__atomic_load_n(board + slot, __ATOMIC_RELAXED))
    __atomic_store_n(board + slot, 1, __ATOMIC_RELAXED);
  if (!on) __atomic_store_n(assay_quiet + slot, 1, __ATOMIC_RELAXED);
  return on;
}
#define ASSAY_HOST(slot) (!__atomic_load_n(assay_quiet + slot, __ATOMIC_RELAXED) && assay_hit(slot))
#ifdef __cplusplus
}
#endif
)";

// Each unit has its own selector, so no relocatable device code is needed. All are set just before main: by then every
// unit has registered its symbols, and no stream can be capturing yet. A unit that is loaded later stays unarmed, and
// the switch file shows it.
constexpr const char* kDevice = R"(
#if ASSAY_DEVICE && defined(__CUDACC__)
extern "C" {
struct assay_unit { bool (*arm)(unsigned); bool (*read)(unsigned*); assay_unit* next; };
typedef int assay_main_type(int, char**, char**);
void* assay_dlsym(void*, const char*) __asm__("dlsym");
int assay_atexit(void (*)(void)) __asm__("atexit");
ASSAY_SHARED assay_unit* assay_units = 0;
ASSAY_SHARED assay_main_type* assay_main = 0;
ASSAY_SHARED int assay_cards = 0;
ASSAY_SHARED void assay_read_all(void) {
  unsigned* board = assay_board();
  bool whole = true;
  for (int card = 0; card < assay_cards; ++card)
    for (assay_unit* unit = assay_units; unit; unit = unit->next)
      whole = cudaSetDevice(card) == cudaSuccess && unit->read(board) && whole;
  if (whole) __atomic_fetch_sub(board + 4, 1, __ATOMIC_RELAXED);
}
ASSAY_SHARED int assay_arm_all(int argc, char** argv, char** envp) {
  unsigned* board = assay_board();
  if (board[2]) {
    const cudaError_t counted = cudaGetDeviceCount(&assay_cards);
    if (counted != cudaSuccess) assay_cards = 0;
    for (assay_unit* unit = assay_units; unit; unit = unit->next) {
      bool armed = counted == cudaSuccess || counted == cudaErrorNoDevice;
      for (int card = assay_cards - 1; card >= 0; --card)
        armed = armed && cudaSetDevice(card) == cudaSuccess && unit->arm(board[0]) && cudaDeviceSynchronize() == cudaSuccess;
      if (armed) __atomic_fetch_sub(board + 3, 1, __ATOMIC_RELAXED);
    }
    cudaGetLastError();
    __atomic_fetch_add(board + 4, 1, __ATOMIC_RELAXED);
    assay_atexit(assay_read_all);
  }
  return assay_main(argc, argv, envp);
}
__attribute__((weak, visibility("default"))) int __libc_start_main(assay_main_type* entry, int argc, char** argv, void* init,
                                                                   void* fini, void* loader, void* stack) {
  assay_main = entry;
  typedef int start_type(assay_main_type*, int, char**, void*, void*, void*, void*);
  return ((start_type*)assay_dlsym((void*)-1L, "__libc_start_main"))(assay_arm_all, argc, argv, init, fini, loader, stack);
}
}
extern "C++" {
static __constant__ unsigned assay_chosen = 1;
static __device__ unsigned assay_reached[ASSAY_SLOTS];
static __host__ __device__ __forceinline__ bool assay_on(unsigned slot) {
#ifdef __CUDA_ARCH__
  if (assay_chosen == 0) assay_reached[slot] = 1;
  return assay_chosen == slot;
#else
  return ASSAY_HOST(slot);
#endif
}
static bool assay_arm(unsigned chosen) { return cudaMemcpyToSymbol(assay_chosen, &chosen, sizeof(chosen)) == cudaSuccess; }
static bool assay_read(unsigned* board) {
  static unsigned reached[ASSAY_SLOTS];
  unsigned chosen = 1;
  if (cudaDeviceSynchronize() != cudaSuccess || cudaMemcpyFromSymbol(&chosen, assay_chosen, sizeof(chosen)) != cudaSuccess ||
      chosen != board[0] || cudaMemcpyFromSymbol(reached, assay_reached, sizeof(reached)) != cudaSuccess)
    return false;
  for (unsigned slot = 0; slot < ASSAY_SLOTS; ++slot)
    if (reached[slot]) __atomic_store_n(board + slot, reached[slot], __ATOMIC_RELAXED);
  return true;
}
__attribute__((constructor)) static void assay_list(void) {
  static assay_unit unit = {assay_arm, assay_read, 0};
  unit.next = assay_units;
  assay_units = &unit;
  __atomic_fetch_add(assay_board() + 3, 1, __ATOMIC_RELAXED);
}
}
#define ASSAY_ON(slot) assay_on(slot)
#else
#define ASSAY_ON(slot) ASSAY_HOST(slot)
#endif
)";

// For constexpr functions. The compiler takes this one for constexpr, and yet can never evaluate it. So a constant
// expression that would see the mutant does not compile, and none can pass a switch that is off. nvcc may run a host's
// constexpr function on the card, where its switch would stay off, so it is given no such switch.
constexpr const char* kConstexpr = R"(
#if defined(__cplusplus) && __cplusplus >= 201103L && (ASSAY_DEVICE || !defined(__CUDACC__))
#define ASSAY_AT_RUN_TIME(slot) assay_at_run_time(slot)
extern "C++" {
#ifdef __CUDACC__
__host__ __device__
#else
#define ASSAY_AT_HOST_RUN_TIME(slot) assay_at_run_time(slot)
#endif
static constexpr bool assay_at_run_time(unsigned slot) { return slot != 0 && ASSAY_ON(slot); }
}
#endif
)";

// The prologue's own lines get numbers that no site has, so that an error in it blames none.
std::string Prologue(const std::string& runtime) {
  std::string text =
      "#line 10000000\n#ifdef __NVCC__\n#pragma nv_diag_suppress 39,63,68,111,128,174,177,179,186,514,549,550\n#endif\n"
      "#ifdef __clang__\n#pragma clang diagnostic ignored \"-Weverything\"\n#else\n";
  for (const std::string_view name : Split(kGccWarnings, ' ')) {
    text += fmt::format("#pragma GCC diagnostic ignored \"-W{}\"\n", name);
  }
  return text + "#endif\n" + runtime + "#line 1\n";
}

std::string Literal(const std::string& text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    literal += fmt::format("\\{:03o}", c);
  }
  return literal + "\"";
}

}  // namespace

MutantSwitchFile MutantSwitchFile::Blank(Slot slots, Slot chosen, bool arm) {
  MutantSwitchFile file{std::vector<std::uint32_t>(slots)};
  file.words[kChosen] = chosen;
  file.words[kArm] = arm ? 1 : 0;
  return file;
}

MutantSwitchFile MutantSwitchFile::Parse(std::string_view bytes, Slot slots) {
  if (bytes.size() != slots * sizeof(Slot)) {
    throw NotMeasured("the gate has changed the file that switches mutants on");
  }
  MutantSwitchFile file{std::vector<std::uint32_t>(slots)};
  std::memcpy(file.words.data(), bytes.data(), bytes.size());
  return file;
}

std::string MutantSwitchFile::Bytes() const {
  return {reinterpret_cast<const char*>(words.data()), words.size() * sizeof(Slot)};
}

std::int64_t MutantSwitchFile::SitesReached() const {
  return std::count_if(words.begin() + kFirstSlot, words.end(), [](std::uint32_t hits) { return hits > 0; });
}

std::uint32_t MutantSwitchFile::unarmed() const { return words[kUnarmed]; }
bool MutantSwitchFile::read_back() const { return armed() && words[kUnread] == 0; }

std::string QuietPrologue() { return Prologue(""); }

std::string SwitchPrologue(Slot slots, bool device, const fs::path& stray, const std::string& more) {
  return Prologue(
      fmt::format("#ifndef ASSAY_ON\n#define ASSAY_SLOTS {}\n#define ASSAY_DEVICE {:d}\n#define ASSAY_VARIABLE \"{}\"\n"
                  "#define ASSAY_STRAY {}{}{}{}#endif\n{}",
                  slots, device, kSwitchFileVariable, Literal(stray), kHost, kDevice, kConstexpr, more));
}

}  // namespace assay
