#include "grid.h"

#include <cstdio>

int main() {
  const int counts[] = {256, 1024};
  for (const int count : counts) {
    if (BlocksFor(count) * kThreads < count) {
      std::printf("%d elements got only %d blocks\n", count, BlocksFor(count));
      return 1;
    }
  }
  return 0;
}
