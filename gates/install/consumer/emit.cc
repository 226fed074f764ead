#include <cstdio>

#include "decode_speed.h"
#include "records/startup.h"

int main(int argc, char** argv) {
  return records::Main(argc, argv, records::KindsOf<DecodeSpeed>(), [] {
    std::puts(records::Write(DecodeSpeed{142.5}).c_str());
    return 0;
  });
}
