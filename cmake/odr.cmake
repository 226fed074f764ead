# The target odr_check, whose link fails when two files define one type in two ways. It takes every object of every
# library, since a linker leaves out the members of an archive that nothing calls. Only g++ compares the types.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL GNU OR CMAKE_VERSION VERSION_LESS 3.25)
  message(FATAL_ERROR "ASSAY_ODR needs g++ and CMake 3.25")
endif()
set(odr_flags -flto=auto -Werror=odr -Werror=lto-type-mismatch)

# A check that cannot fail shows nothing, so these flags must first refuse a known clash in code that nothing calls.
try_compile(clash_links
  SOURCE_FROM_CONTENT one.cc "struct Twice { int a; }; int One(Twice t) { return t.a; }"
  SOURCE_FROM_CONTENT two.cc "struct Twice { long a, b; }; long Two(Twice t) { return t.b; } int main() {}"
  COMPILE_DEFINITIONS ${odr_flags} LINK_OPTIONS ${odr_flags} NO_CACHE OUTPUT_VARIABLE clash_output)
if(clash_links OR NOT clash_output MATCHES "One Definition Rule")
  message(FATAL_ERROR "This toolchain does not find a type that is defined twice:\n${clash_output}")
endif()

file(CONFIGURE OUTPUT odr_main.cc CONTENT "int main() {}\n")
add_executable(odr_check "${PROJECT_BINARY_DIR}/odr_main.cc")
# With LTO, gold does not find libgcc's __cpu_model, which the engine uses to choose its kernels.
target_link_options(odr_check PRIVATE ${odr_flags} -fuse-ld=bfd)
get_property(libraries GLOBAL PROPERTY ASSAY_LIBRARIES)
foreach(library IN LISTS libraries ITEMS assay_records)
  target_compile_options(${library} PRIVATE "$<$<COMPILE_LANGUAGE:CXX>:${odr_flags}>")
  target_sources(odr_check PRIVATE $<TARGET_OBJECTS:${library}>)
  target_link_libraries(odr_check PRIVATE ${library})
endforeach()
