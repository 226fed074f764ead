foreach(sample IN ITEMS sample_gtest sample_benchmark)
  add_executable(${sample} ${sample}.cc)
  target_compile_options(${sample} PRIVATE -O0)
  set_target_properties(${sample} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/samples")
endforeach()
target_link_libraries(sample_gtest PRIVATE GTest::gtest_main)
target_link_libraries(sample_benchmark PRIVATE benchmark::benchmark benchmark::benchmark_main)

# They stand for a user's program and NVIDIA's library, neither of which is sanitized.
add_executable(sample_cuda sample_cuda.cc)
add_library(stand_in_driver MODULE stand_in_driver.cc)
foreach(target IN ITEMS sample_cuda stand_in_driver)
  target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
  target_compile_options(${target} PRIVATE -O0 -fno-sanitize=all)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(${target} PROPERTIES LINK_OPTIONS "" RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/samples"
                                             LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/samples")
endforeach()
target_link_options(stand_in_driver PRIVATE LINKER:-soname,libcuda.so.1,-Bsymbolic)

assay_library(assay_testing SOURCES fake_host.cc project.cc samples.cc sshd.cc LIBS assay_core)
target_compile_options(assay_testing PRIVATE -O0)
target_link_libraries(assay_testing PRIVATE GTest::gmock) # The precompiled headers need its flags.
assay_use_precompiled(assay_testing test_headers)
add_dependencies(assay_testing assay sample_gtest sample_benchmark sample_cuda stand_in_driver)
