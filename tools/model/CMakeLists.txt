add_executable(assay-model main.cc generate.cc inspect.cc logits.cc parity.cc plan.cc tokenize.cc)
target_link_libraries(assay-model PRIVATE engine records CLI11::CLI11)
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0) # CLI11 takes long to optimise, and runs once.
