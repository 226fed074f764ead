# assay-mutgen is built where libclang 19 is found. The harness needs neither.
set(ASSAY_LLVM /usr/lib/llvm-19 CACHE PATH "The folder that holds libclang 19's include/ and lib/")
find_path(CLANG_INCLUDE clang-c/Index.h PATHS "${ASSAY_LLVM}/include" NO_DEFAULT_PATH)
find_library(CLANG_LIBRARY NAMES clang-19 clang PATHS "${ASSAY_LLVM}/lib" NO_DEFAULT_PATH)
if(NOT CLANG_INCLUDE OR NOT CLANG_LIBRARY)
  message(STATUS "No libclang in ${ASSAY_LLVM}: `assay mutate --generate` will need a plan file")
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS "*.cc")
add_executable(assay-mutgen ${sources})
target_include_directories(assay-mutgen SYSTEM PRIVATE "${CLANG_INCLUDE}")
target_compile_definitions(assay-mutgen PRIVATE ASSAY_CLANG_RESOURCES="${ASSAY_LLVM}/lib/clang/19")
target_link_libraries(assay-mutgen PRIVATE assay_core "${CLANG_LIBRARY}")
