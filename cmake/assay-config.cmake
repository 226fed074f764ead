# What find_package(assay) reads: the target assay::records and the function assay_add_gate.
include("${CMAKE_CURRENT_LIST_DIR}/assay-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/cmake/gate.cmake")
