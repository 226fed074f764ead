# Writes OUTPUT, a C++ source that defines CardLibraryBytes() of card_library.h for the file LIBRARY.
file(READ "${LIBRARY}" hex HEX)
file(SIZE "${LIBRARY}" size)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
file(WRITE "${OUTPUT}" "#include <string_view>

namespace assay {
std::string_view CardLibraryBytes() { return {\"${bytes}\", ${size}}; }
}
")
