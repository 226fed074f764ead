# assay-mutgen is built where libclang 19's headers are found. It loads the library when it starts; see libclang.h.
set(ASSAY_LLVM /usr/lib/llvm-19 CACHE PATH "The folder that holds libclang 19's include/ and lib/")
find_path(CLANG_INCLUDE clang-c/Index.h PATHS "${ASSAY_LLVM}/include" NO_DEFAULT_PATH)
if(NOT CLANG_INCLUDE)
  message(STATUS "No libclang in ${ASSAY_LLVM}: `assay mutate --generate` will need a plan file")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS "*.cc")
add_executable(assay-mutgen ${sources})
target_include_directories(assay-mutgen SYSTEM PRIVATE "${CLANG_INCLUDE}")
set_source_files_properties(libclang.cc PROPERTIES COMPILE_DEFINITIONS ASSAY_BUILT_WITH_LLVM="${ASSAY_LLVM}")
assay_use_precompiled(assay-mutgen harness_headers)
target_link_libraries(assay-mutgen PRIVATE assay_core ${CMAKE_DL_LIBS})
