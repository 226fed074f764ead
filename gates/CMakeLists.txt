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
