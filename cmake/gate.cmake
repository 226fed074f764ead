# assay_add_gate(NAME SOURCE...): a GoogleTest executable over the shared main of gates/support/gate.h.
#
# The main is compiled in the calling project, so that it uses that project's GoogleTest and knows its source folder.
function(assay_add_gate name)
  if(NOT TARGET GTest::gtest)
    set(CMAKE_FIND_PACKAGE_TARGETS_GLOBAL ON)
    find_package(GTest REQUIRED)
  endif()
  if(NOT TARGET assay_gate_main)
    cmake_path(GET CMAKE_CURRENT_FUNCTION_LIST_DIR PARENT_PATH root)
    add_library(assay_gate_main STATIC "${root}/gates/support/main.cc")
    target_link_libraries(assay_gate_main PUBLIC assay::records GTest::gtest)
    target_compile_definitions(assay_gate_main PRIVATE ASSAY_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  endif()
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE assay_gate_main)
endfunction()
