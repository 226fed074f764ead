// The Python and the installed distributions that a run used. Python opens a module's bytecode and not its source when
// the bytecode is current, so bytecode counts as the module, also where PYTHONPYCACHEPREFIX has moved it. pytest reads
// the metadata of every distribution in its search for plugins, so metadata does not count.
#pragma once

#include "tools/assay/base/text.h"

namespace assay {

// Each as "NAME VERSION", from the absolute paths of the files that the run read.
NameSet DescribePython(const Strings& loaded);

}  // namespace assay
