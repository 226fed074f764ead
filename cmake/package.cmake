# The .deb and the tarball. The preset `package` builds them for every supported card.
set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_CONTACT "The assay project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "verification harness for GPU inference engines")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs gates, proves that they can fail, and binds their results to content.")
if(ASSAY_HAVE_CUDA)
  list(JOIN CMAKE_CUDA_ARCHITECTURES ", " architectures)
  string(APPEND CPACK_DEBIAN_PACKAGE_DESCRIPTION "\nCUDA architectures: ${architectures}.")
endif()
set(CPACK_PACKAGE_FILE_NAME "assay-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS git)
if(TARGET assay-mutgen) # It loads libclang, and parses with clang's own headers.
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libclang1-19, libclang-common-19-dev")
endif()
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS openssh-client)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# One .deb, of the components listed here. The tarball takes everything.
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL Unspecified)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)

include(CPack)
