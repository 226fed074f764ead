cmake_minimum_required(VERSION 3.25)
project(assay VERSION 0.1.0 LANGUAGES CXX)

include(cmake/gate.cmake)

# Inside another project, by FetchContent: what find_package(assay) gives, with that project's flags.
if(NOT PROJECT_IS_TOP_LEVEL)
  add_subdirectory(records)
  return()
endif()

option(ASSAY_CUDA "Build the CUDA code when a toolkit is found" ON)
option(ASSAY_ENGINE "Build the engine, its command line and its gates" ON)
option(ASSAY_TESTS "Build tests, gates and benchmarks" ON)
option(ASSAY_FUZZ "Build the libFuzzer targets (needs clang)" OFF)
set(ASSAY_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined or thread")

include(cmake/toolchain.cmake)
include(cmake/targets.cmake)

add_subdirectory(records)
add_subdirectory(probes/measure)
add_subdirectory(tools/assay)
add_subdirectory(tools/mutgen)
if(ASSAY_ENGINE)
  add_subdirectory(engine)
  add_subdirectory(fixtures)
  add_subdirectory(tools/model)
  add_subdirectory(probes)
  if(ASSAY_TESTS)
    add_subdirectory(gates)
  endif()
endif()

include(cmake/install.cmake)
include(cmake/package.cmake)
