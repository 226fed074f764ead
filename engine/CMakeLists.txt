set(header_sources file.cc mapping.cc text.cc quant/type.cc gguf/metadata.cc gguf/header.cc)
set(hot_sources quant/decode.cc quant/int8.cc quant/avx2.cc run/cpu.cc run/host_pass.cc)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS parity/budgets.toml)
file(READ parity/budgets.toml budgets)
configure_file(parity/built_in_budgets.cc.in built_in_budgets.cc @ONLY)

assay_library(engine
  SOURCES ${header_sources} ${hot_sources} gguf/model_file.cc gguf/writer.cc
          tokenizer/merger.cc tokenizer/tokenizer.cc tokenizer/tokenizer_json.cc tokenizer/unicode.cc
          tokenizer/vocabulary.cc
          arch/inventory.cc arch/model.cc
          run/backend.cc run/reference.cc run/session.cc run/workers.cc
          spread/card_load.cc spread/card_pass.cc spread/drive.cc spread/host_leg.cc
          spread/leg.cc spread/mixture.cc spread/pack.cc spread/tier.cc
          guard/guard.cc guard/hash_cache.cc guard/receipt.cc hash.cc
          plan/footprint.cc plan/placement.cc plan/step.cc link/link.cc io/direct_file.cc io/page_cache.cc
          parity/budget.cc parity/calibration.cc parity/compare.cc parity/cosine.cc parity/npy.cc
          parity/reference_set.cc "${CMAKE_CURRENT_BINARY_DIR}/built_in_budgets.cc"
  LIBS fmt::fmt Threads::Threads)
find_library(URING_LIBRARY uring REQUIRED)
find_library(UNISTRING_LIBRARY unistring REQUIRED)
target_link_libraries(engine PRIVATE "${URING_LIBRARY}" "${UNISTRING_LIBRARY}" "${PCRE2_LIBRARY}"
                                     nlohmann_json::nlohmann_json OpenSSL::Crypto tomlplusplus::tomlplusplus)
set_source_files_properties(${hot_sources} PROPERTIES COMPILE_OPTIONS -O3) # g++ 12 vectorises few loops at -O2.

# These are archives, so only a binary that opens a card carries the CUDA runtime.
if(ASSAY_HAVE_CUDA)
  file(GLOB kernels CONFIGURE_DEPENDS "cuda/kernels/*.cu")
  assay_library(kernels SOURCES ${kernels} LIBS CUDA::cudart_static)
  target_sources(engine PRIVATE cuda/allocator.cc cuda/card.cc cuda/ring.cc)
  target_link_libraries(engine PRIVATE kernels)
else()
  target_sources(engine PRIVATE cuda/no_card.cc)
endif()

if(ASSAY_FUZZ)
  add_executable(gguf_header_fuzz gguf/header_fuzz.cc ${header_sources})
  target_include_directories(gguf_header_fuzz PRIVATE "${PROJECT_SOURCE_DIR}")
  target_link_libraries(gguf_header_fuzz PRIVATE fmt::fmt)
  target_compile_options(gguf_header_fuzz PRIVATE -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  target_link_options(gguf_header_fuzz PRIVATE -fsanitize=fuzzer,address,undefined)
  set_target_properties(gguf_header_fuzz PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/fuzz")
endif()

file(GLOB_RECURSE tests CONFIGURE_DEPENDS "*_test.cc")
assay_test(engine_test SOURCES ${tests} LIBS fixtures)
assay_benchmark(tokenizer_bench SOURCES tokenizer/tokenizer_bench.cc LIBS engine)
assay_benchmark(backend_bench SOURCES run/backend_bench.cc LIBS fixtures)
