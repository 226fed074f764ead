# Each NAME.cc here or in harness/ is the binary gate_NAME. assay.toml is where gates are declared.

function(add_gates pattern)
  file(GLOB sources CONFIGURE_DEPENDS "${pattern}")
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    assay_add_gate(gate_${name} "${source}")
    target_link_libraries(gate_${name} PRIVATE records GTest::gmock ${ARGN})
    target_compile_options(gate_${name} PRIVATE -O0) # Optimising assertions takes longer than running them.
    assay_use_precompiled(gate_${name} test_headers)
    # CTest counts a skipped test, for which the binary exits 3, as skipped.
    gtest_discover_tests(gate_${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 PROPERTIES TIMEOUT 600)
  endforeach()
endfunction()

add_gates("*.cc" fixtures "${RAPIDCHECK_LIBRARY}")
add_gates("harness/*.cc" assay_testing)

# The programs of the gate strict_runs. Between them they have both runtimes and both kinds of default stream.
if(ASSAY_HAVE_CUDA)
  foreach(name IN ITEMS defects habits)
    add_executable(strict_${name} strict/${name}.cu)
    target_include_directories(strict_${name} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_compile_options(strict_${name} PRIVATE -Xcompiler=-O0)
    set_target_properties(strict_${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/samples")
    add_dependencies(gate_strict_runs strict_${name})
  endforeach()
  set_target_properties(strict_habits PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
  target_compile_options(strict_habits PRIVATE --default-stream=per-thread)
endif()
