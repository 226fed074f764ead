// Which documents can change without making evidence stale. A gate that reads an ignored file is refused, and projects
// do read theirs: a crate includes its README, and a build enters docs/. So a document that code names stays an input.
#pragma once

#include "tools/assay/init/project_files.h"

namespace assay {

// The patterns for `[evidence] ignore`.
Strings UnreadDocuments(const ProjectFiles& files);

}  // namespace assay
