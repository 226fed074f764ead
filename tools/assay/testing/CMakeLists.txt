add_executable(sample_gtest sample_gtest.cc)
target_link_libraries(sample_gtest PRIVATE GTest::gtest_main)
target_compile_options(sample_gtest PRIVATE -O0)
set_target_properties(sample_gtest PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/samples")

assay_library(assay_testing SOURCES project.cc samples.cc LIBS assay_core)
target_compile_options(assay_testing PRIVATE -O0)
add_dependencies(assay_testing assay sample_gtest)
