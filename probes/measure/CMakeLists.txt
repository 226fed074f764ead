assay_library(measure SOURCES ratio.cc sampler.cc statistics.cc witness.cc LIBS records)

assay_test(measure_test SOURCES measure_test.cc LIBS measure)
