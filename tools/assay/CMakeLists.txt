file(GLOB_RECURSE sources CONFIGURE_DEPENDS "*.cc")
list(FILTER sources EXCLUDE REGEX "_test\\.cc$|_bench\\.cc$|/testing/|/main\\.cc$")
find_library(PUGIXML_LIBRARY pugixml REQUIRED)
find_library(ZLIB_LIBRARY z REQUIRED)

file(GLOB scripts CONFIGURE_DEPENDS runners/scripts/*.py runners/scripts/*.sh cli/completions/*)
set(embed "${CMAKE_CURRENT_SOURCE_DIR}/runners/scripts/embed.cmake")
add_custom_command(OUTPUT scripts.cc DEPENDS ${scripts} "${embed}" VERBATIM
                   COMMAND "${CMAKE_COMMAND}" "-DSCRIPTS=${scripts}" -DOUTPUT=scripts.cc -P "${embed}")
list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/scripts.cc")

set(embed "${CMAKE_CURRENT_SOURCE_DIR}/watch/embed.cmake")
add_custom_command(OUTPUT card_library_bytes.cc DEPENDS card_library "${embed}" VERBATIM
                   COMMAND "${CMAKE_COMMAND}" "-DLIBRARY=$<TARGET_FILE:card_library>" -DOUTPUT=card_library_bytes.cc
                           -P "${embed}")
list(APPEND sources "${CMAKE_CURRENT_BINARY_DIR}/card_library_bytes.cc")

assay_library(assay_core SOURCES ${sources} LIBS records measure Threads::Threads)
target_link_libraries(assay_core PRIVATE CLI11::CLI11 nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus
                                         OpenSSL::Crypto "${PCRE2_LIBRARY}" "${PUGIXML_LIBRARY}" "${ZLIB_LIBRARY}")
assay_use_precompiled(assay_core harness_headers)
# CLI11 and toml++ take long to optimise, and run once.
set_source_files_properties(cli/command_line.cc config/toml_table.cc PROPERTIES COMPILE_OPTIONS -O1)
set_source_files_properties(cli/command_line.cc remote/start_server.cc
                            PROPERTIES COMPILE_DEFINITIONS ASSAY_VERSION="${PROJECT_VERSION}")

add_executable(assay main.cc)
target_link_libraries(assay PRIVATE assay_core)

if(ASSAY_TESTS)
  add_subdirectory(testing)
  file(GLOB_RECURSE tests CONFIGURE_DEPENDS "*_test.cc")
  assay_test(assay_test SOURCES ${tests} LIBS assay_testing)
  file(GLOB_RECURSE benchmarks CONFIGURE_DEPENDS "*_bench.cc")
  assay_benchmark(assay_bench SOURCES ${benchmarks} LIBS assay_testing)
endif()
