// How the library keeps its tables. They are never destroyed, since programs free device memory in their destructors.
#pragma once

#include <mutex>

namespace card {

template <class T>
T& The() {
  static T* const kInstance = new T();
  return *kInstance;
}

// One lock covers all tables. Nothing that waits for the card is called under it.
[[nodiscard]] inline std::unique_lock<std::recursive_mutex> LockTables() {
  return std::unique_lock(The<std::recursive_mutex>());
}

}  // namespace card
