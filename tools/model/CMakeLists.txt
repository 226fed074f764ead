add_executable(assay-model main.cc backend_options.cc calibrate.cc generate.cc inspect.cc logits.cc parity.cc plan.cc
                           tokenize.cc)
target_link_libraries(assay-model PRIVATE engine fixtures records CLI11::CLI11)
set_source_files_properties(main.cc PROPERTIES COMPILE_OPTIONS -O0) # CLI11 takes long to optimise, and runs once.

# Linking this gives a target the paths of the program and of the goldens, and builds the program first.
add_library(runs_assay_model INTERFACE)
add_dependencies(runs_assay_model assay-model)
target_link_libraries(runs_assay_model INTERFACE fixtures records)
target_compile_definitions(runs_assay_model INTERFACE ASSAY_MODEL="$<TARGET_FILE:assay-model>"
                                                      ASSAY_GOLDENS="${PROJECT_SOURCE_DIR}/fixtures/goldens")

assay_test(model_cli_test SOURCES cli_test.cc LIBS runs_assay_model)
assay_benchmark(model_cli_bench SOURCES cli_bench.cc LIBS runs_assay_model)
assay_benchmark(card_bench SOURCES card_bench.cc LIBS runs_assay_model)
if(ASSAY_TESTS)
  add_dependencies(card_bench assay-probe-leg assay-probe-step)
endif()
