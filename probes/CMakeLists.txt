assay_library(probe SOURCES card_arms.cc pattern.cc probe.cc LIBS measure engine)
target_link_libraries(probe PRIVATE CLI11::CLI11)
set_source_files_properties(probe.cc PROPERTIES COMPILE_OPTIONS -O0) # CLI11 takes long to optimise, and runs once.
set_source_files_properties(pattern.cc PROPERTIES COMPILE_OPTIONS -O3)

foreach(name IN ITEMS h2d leg nvread step)
  add_executable(assay-probe-${name} ${name}.cc)
  target_link_libraries(assay-probe-${name} PRIVATE probe)
endforeach()
target_sources(assay-probe-nvread PRIVATE batches.cc)
target_link_libraries(assay-probe-leg PRIVATE fixtures)
target_link_libraries(assay-probe-step PRIVATE fixtures)
