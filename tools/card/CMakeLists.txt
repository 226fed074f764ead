# The card library, which assay embeds and loads into a GPU gate's processes in the place of libcuda.so.1.

# It is loaded into programs that have no sanitizer's runtime.
set_directory_properties(PROPERTIES LINK_OPTIONS "")
add_compile_options(-fno-sanitize=all)

# The library depends on the real driver by this name. The harness makes it a link, in the library's own folder.
file(CONFIGURE OUTPUT driver_link.cc CONTENT "")
add_library(card_driver_link SHARED "${CMAKE_CURRENT_BINARY_DIR}/driver_link.cc")
set_target_properties(card_driver_link PROPERTIES OUTPUT_NAME assay-driver)

# A file that CMake read while it configured would be an input of every gate.
set(ptx "${CMAKE_CURRENT_SOURCE_DIR}/own_kernels.ptx")
set(embed "${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake")
add_custom_command(OUTPUT own_kernels.inc DEPENDS "${ptx}" "${embed}" VERBATIM
                   COMMAND "${CMAKE_COMMAND}" "-DPTX=${ptx}" -DOUTPUT=own_kernels.inc -P "${embed}")

file(GLOB sources CONFIGURE_DEPENDS "*.cc")
add_library(card_library MODULE ${sources} "${CMAKE_CURRENT_BINARY_DIR}/own_kernels.inc")
target_include_directories(card_library PRIVATE "${PROJECT_SOURCE_DIR}" "${CMAKE_CURRENT_BINARY_DIR}")
target_compile_options(card_library PRIVATE -fno-exceptions -fno-semantic-interposition)
# It brings its own C++ library, since the process may have an older one. It is never unloaded, since it runs at exit.
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(card_library PRIVATE -static-libstdc++ -static-libgcc -s
                    "LINKER:-soname,libcuda.so.1,--version-script=${exports},-Bsymbolic,--gc-sections,-z,nodelete")
target_link_libraries(card_library PRIVATE -Wl,--no-as-needed card_driver_link -Wl,--as-needed ${CMAKE_DL_LIBS}
                                           Threads::Threads)
set_target_properties(card_library PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN" LINK_DEPENDS "${exports}"
                                              LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
