# Compilers, flags and the place where dependencies are looked for.

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# g++ 12 reports overlaps in std::string that cannot happen (GCC bug 105329), hence -Wno-restrict.
add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wshadow;-Wno-missing-field-initializers>"
                    "$<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-restrict>")
if(ASSAY_SANITIZE)
  add_compile_options("$<$<COMPILE_LANGUAGE:CXX>:-fsanitize=${ASSAY_SANITIZE};-fno-sanitize-recover=all;-g1>")
  string(REPLACE "," "$<COMMA>" sanitizers "${ASSAY_SANITIZE}") # A bare comma would end the argument.
  add_link_options("$<HOST_LINK:-fsanitize=${sanitizers}>")
endif()

# ci/bundle-deps unpacks Debian's packages here, for hosts with no network.
set(bundle "${PROJECT_SOURCE_DIR}/.deps/usr")
if(EXISTS "${bundle}")
  list(PREPEND CMAKE_PREFIX_PATH "${bundle}")
  include_directories(SYSTEM "${bundle}/include" "${bundle}/include/${CMAKE_LIBRARY_ARCHITECTURE}")
endif()

# With a base folder, scratch copies and other checkouts share cache entries with this tree.
find_program(CCACHE ccache)
if(CCACHE)
  set(ccache_settings "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}")
  if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # These are for precompiled.cmake. With such headers ccache's keys depend on its direct mode, which assay turns off
    # in its copies, so it is off here too.
    list(APPEND ccache_settings CCACHE_SLOPPINESS=pch_defines,time_macros CCACHE_PCH_EXTSUM=1 CCACHE_NODIRECT=1)
  endif()
  set(CMAKE_CXX_COMPILER_LAUNCHER env ${ccache_settings} "${CCACHE}")
  set(CMAKE_CUDA_COMPILER_LAUNCHER ${CMAKE_CXX_COMPILER_LAUNCHER})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=gold ASSAY_HAVE_GOLD)
if(ASSAY_HAVE_GOLD AND NOT ASSAY_SANITIZE)
  add_link_options("$<HOST_LINK:-fuse-ld=gold>")
endif()

set(ASSAY_HAVE_CUDA OFF)
if(ASSAY_CUDA AND ASSAY_ENGINE)
  include(CheckLanguage)
  check_language(CUDA)
  if(CMAKE_CUDA_COMPILER)
    if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
      execute_process(COMMAND nvidia-smi --query-gpu=compute_cap --format=csv,noheader
                      OUTPUT_VARIABLE cards ERROR_QUIET)
      string(REGEX MATCHALL "[0-9]+\\.[0-9]" cards "${cards}")
      string(REPLACE "." "" cards "${cards}")
      list(REMOVE_DUPLICATES cards)
      if(NOT cards)
        set(cards 90)
      endif()
      set(CMAKE_CUDA_ARCHITECTURES "${cards}" CACHE STRING "Compute capabilities to build for")
    endif()
    set(CMAKE_CUDA_STANDARD 20)
    set(CMAKE_CUDA_EXTENSIONS OFF)
    set(CMAKE_CUDA_FLAGS_RELEASE "-O2")
    enable_language(CUDA)
    set(CMAKE_CUDA20_STANDARD_COMPILE_OPTION -std=c++20) # CMake knows it only from 3.25.2.
    find_package(CUDAToolkit REQUIRED)
    set(ASSAY_HAVE_CUDA ON)
  endif()
endif()

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(CLI11 REQUIRED)
find_package(tomlplusplus 3 QUIET)
if(NOT tomlplusplus_FOUND) # Ubuntu 22.04 has no package of it.
  message(STATUS "No toml++ is installed: fetching version 3.4.0")
  include(FetchContent)
  FetchContent_Declare(tomlplusplus GIT_REPOSITORY https://github.com/marzer/tomlplusplus.git GIT_SUBMODULES ""
                       GIT_TAG 30172438cee64926dc41fdd9c11fb3ba5b2ba9de)
  FetchContent_MakeAvailable(tomlplusplus)
  install(FILES "${tomlplusplus_SOURCE_DIR}/LICENSE" DESTINATION lib/assay RENAME libtomlplusplus.copyright)
endif()
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_library(PCRE2_LIBRARY pcre2-8 REQUIRED)
if(ASSAY_TESTS)
  enable_testing()
  include(GoogleTest)
  find_package(GTest CONFIG REQUIRED)
  find_package(benchmark REQUIRED)
  find_library(RAPIDCHECK_LIBRARY rapidcheck REQUIRED)
endif()
