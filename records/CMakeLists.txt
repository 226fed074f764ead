assay_library(records SOURCES harness_kinds.cc record.cc startup.cc LIBS fmt::fmt)
target_link_libraries(records PRIVATE nlohmann_json::nlohmann_json)

assay_test(records_test SOURCES record_test.cc LIBS records)
