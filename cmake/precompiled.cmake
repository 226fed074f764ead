# Precompiled headers for g++, which otherwise spends a third of its time on the same library headers in each file.
#
# They hold no header of this project, so that ccache can give every copy of the tree the same ones. They would hide a
# missing #include, but ci/lint reads each source without them.

# assay_precompile(NAME HEADERS header... [OPTIONS option...] [LIBS lib...]): the set of headers NAME.
function(assay_precompile name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;OPTIONS;LIBS")
  file(CONFIGURE OUTPUT ${name}.cc CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL "${CMAKE_CURRENT_BINARY_DIR}/${name}.cc")
  target_precompile_headers(${name} PRIVATE ${arg_HEADERS})
  target_compile_options(${name} PRIVATE -dD ${arg_OPTIONS}) # With -dD, ccache sees a change to a macro too.
  target_link_libraries(${name} PRIVATE ${arg_LIBS})

  # ccache hashes this checksum for each source, in place of the 100 MB beside it.
  set(compiled "CMakeFiles/${name}.dir/cmake_pch.hxx.gch")
  add_custom_command(OUTPUT "${compiled}.sum" DEPENDS ${name} "${CMAKE_CURRENT_BINARY_DIR}/${compiled}" VERBATIM
                     COMMAND "${CMAKE_COMMAND}" -E md5sum "${compiled}" > "${compiled}.sum")
  add_custom_target(${name}_checksum DEPENDS "${compiled}.sum")
endfunction()

# assay_use_precompiled(TARGET NAME): NAME is harness_headers for optimised code, or test_headers for code at -O0.
function(assay_use_precompiled target name)
  if(TARGET ${name})
    target_precompile_headers(${target} REUSE_FROM ${name})
    # With these headers, g++ 12 reports overflows in std::string that cannot happen.
    target_compile_options(${target} PRIVATE -fpch-preprocess -Wno-array-bounds -Wno-stringop-overflow)
    add_dependencies(${target} ${name}_checksum)
  endif()
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_CONFIGURATION_TYPES)
  set(common <algorithm> <array> <filesystem> <functional> <map> <memory> <optional> <set> <span> <string> <unordered_map>
             <variant> <vector> <fmt/format.h>)
  assay_precompile(harness_headers HEADERS ${common} LIBS fmt::fmt)
  if(ASSAY_TESTS)
    assay_precompile(test_headers HEADERS ${common} <gmock/gmock.h> OPTIONS -O0 LIBS fmt::fmt GTest::gmock)
  endif()
endif()
