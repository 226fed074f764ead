# Another project's use of assay, as docs/install.md shows it.
cmake_minimum_required(VERSION 3.22)
project(consumer CXX)

if(ASSAY_SOURCE)
  include(FetchContent)
  FetchContent_Declare(assay SOURCE_DIR "${ASSAY_SOURCE}")
  FetchContent_MakeAvailable(assay)
else()
  find_package(assay 0.1 REQUIRED)
endif()

add_executable(records emit.cc) # The name is free: assay's targets all start with "assay".
target_link_libraries(records PRIVATE assay::records)

assay_add_gate(decode_gate gate.cc)
