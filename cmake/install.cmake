# What `cmake --install` and the packages hold. Every path is relative to the prefix, so an installation can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

# Under pip. Other installations leave the report to its own package, whose assay-report this one would overwrite.
if(SKBUILD)
  set(CMAKE_INSTALL_BINDIR "${SKBUILD_SCRIPTS_DIR}")
  set(report "${CMAKE_INSTALL_DATADIR}/assay/report")
  install(PROGRAMS cmake/assay-report TYPE BIN)
  install(DIRECTORY tools/report/assay_report DESTINATION "${report}" PATTERN __pycache__ EXCLUDE PATTERN schemas EXCLUDE)
  install(DIRECTORY records/schemas DESTINATION "${report}/assay_report") # A wheel cannot hold the link.
endif()

# The programs are the executables named assay or assay-*, in a folder or below it.
function(assay_programs folder result)
  get_directory_property(targets DIRECTORY "${folder}" BUILDSYSTEM_TARGETS)
  list(FILTER targets INCLUDE REGEX "^assay(-|$)")
  get_directory_property(children DIRECTORY "${folder}" SUBDIRECTORIES)
  foreach(child IN LISTS children)
    assay_programs("${child}" below)
    list(APPEND targets ${below})
  endforeach()
  set(${result} "${targets}" PARENT_SCOPE)
endfunction()

assay_programs("${PROJECT_SOURCE_DIR}" programs)
set(search_path "$ORIGIN/../lib/assay")
if(EXISTS "${bundle}")
  list(APPEND search_path "${bundle}/lib/${CMAKE_LIBRARY_ARCHITECTURE}")
endif()
# One path for both: else CMake pads the build's with empty entries, which load libraries from the current folder.
set_target_properties(${programs} PROPERTIES INSTALL_RPATH "${search_path}" INSTALL_RPATH_USE_LINK_PATH ON
                                             BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ${programs} RUNTIME_DEPENDENCY_SET libraries)
install(PROGRAMS ci/slurm/submit TYPE BIN RENAME assay-slurm)
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)
install(DIRECTORY records/schemas DESTINATION "${CMAKE_INSTALL_DATADIR}/assay")

# Where each shell looks, under /usr and /usr/local; bash and fish also under ~/.local.
set(completions tools/assay/cli/completions)
install(FILES ${completions}/assay.bash DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME assay)
install(FILES ${completions}/assay.zsh DESTINATION "${CMAKE_INSTALL_DATADIR}/zsh/site-functions" RENAME _assay)
install(FILES ${completions}/assay.fish DESTINATION "${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d")

# The small libraries that a GPU host seldom has. The .deb leaves this component out, and depends on their packages.
set(bundled fmt tomlplusplus pugixml uring unistring)
list(TRANSFORM bundled PREPEND "^lib" OUTPUT_VARIABLE patterns)
install(RUNTIME_DEPENDENCY_SET libraries DESTINATION lib/assay COMPONENT bundled
        PRE_INCLUDE_REGEXES ${patterns} PRE_EXCLUDE_REGEXES ".")
foreach(name IN LISTS bundled)
  install(FILES "/usr/share/doc/lib${name}-dev/copyright" DESTINATION lib/assay RENAME "lib${name}.copyright"
          COMPONENT bundled OPTIONAL)
endforeach()

# For find_package(assay). Not under Debian's lib/ARCH, where other systems' CMake does not look.
set(package lib/cmake/assay)
set(headers "${CMAKE_INSTALL_INCLUDEDIR}/assay")
install(TARGETS assay_records EXPORT assay-targets ARCHIVE DESTINATION lib INCLUDES DESTINATION "${headers}")
install(DIRECTORY records DESTINATION "${headers}" FILES_MATCHING PATTERN "*.h" PATTERN schemas EXCLUDE)
install(FILES gates/support/gate.h DESTINATION "${headers}/gates/support")
install(FILES gates/support/main.cc DESTINATION "${package}/gates/support")
install(FILES cmake/gate.cmake DESTINATION "${package}/cmake")
install(EXPORT assay-targets NAMESPACE assay:: DESTINATION "${package}")
write_basic_package_version_file(assay-config-version.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/assay-config.cmake "${PROJECT_BINARY_DIR}/assay-config-version.cmake" DESTINATION "${package}")
