# Writes OUTPUT, a C++ string literal that holds the file PTX.
file(READ "${PTX}" ptx)
file(WRITE "${OUTPUT}" "R\"ptx(${ptx})ptx\"\n")
