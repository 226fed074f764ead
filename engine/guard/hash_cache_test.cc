#include "engine/guard/hash_cache.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "engine/file.h"
#include "engine/hash.h"
#include "fixtures/scratch.h"

namespace engine::guard {
namespace {

namespace fs = std::filesystem;

class HashCache : public testing::Test {
 protected:
  std::string Hash() const { return CachedSha256(path_, cache_.Path("")); }

  // Waits until the file is old enough to be remembered.
  std::string Entry() const {
    for (int tries = 0; tries < 300 && fs::is_empty(cache_.Path("")); ++tries) {
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      Hash();
    }
    return fs::directory_iterator(cache_.Path(""))->path();
  }

  const fixtures::Scratch scratch_, cache_;
  const std::string path_ = scratch_.Write("file", "abc");
};

TEST_F(HashCache, AnUnchangedFileIsNotReadAgain) {
  EXPECT_EQ(Hash(), "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad");
  const std::string entry = fixtures::Contents(Entry()), state = entry.substr(0, entry.find(Hash())),
                    planted = Sha256("other");
  WriteFile(Entry(), state + planted + " " + Sha256(state + planted) + "\n");
  EXPECT_EQ(Hash(), planted);
}

TEST_F(HashCache, AnEditThatKeepsTheSizeAndTheTimeIsSeen) {
  Entry();
  for (const char* text : {"abd", "abe"}) {
    const auto time = fs::last_write_time(path_);
    std::ofstream(path_) << text;
    fs::last_write_time(path_, time);
    EXPECT_EQ(Hash(), Sha256(text));
  }
}

TEST_F(HashCache, ADamagedEntryIsNoEntry) {
  const std::string whole = fixtures::Contents(Entry());
  std::string flipped = whole;
  flipped[flipped.find(Hash())] = '0';
  for (const std::string& entry : {flipped, whole.substr(0, 60), std::string(), std::string(5000, 'x')}) {
    WriteFile(Entry(), entry);
    EXPECT_EQ(Hash(), Sha256("abc"));
  }
}

}  // namespace
}  // namespace engine::guard
