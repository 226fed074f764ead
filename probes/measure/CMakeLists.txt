assay_library(measure SOURCES card_reader.cc pcie.cc ratio.cc sampler.cc statistics.cc witness.cc LIBS records)

assay_test(measure_test SOURCES card_reader_test.cc measure_test.cc pcie_test.cc LIBS measure)
