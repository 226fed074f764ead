// The commits that a change is judged between, and the config of each. `verify`, `labels` and `audit` all start here,
// so they agree that content is compared with the merge base, and that the base's present rules count too.
#pragma once

#include "tools/assay/config/config.h"
#include "tools/assay/tree/git.h"

namespace assay {

struct Side {
  std::string commit;
  Config config;  // It has no gate when the commit has no assay.toml.
  bool has_config = false;
};

struct Sides {
  Side head;
  std::optional<Side> base;
  std::optional<Side> fork;  // The merge base. A shallow clone may lack it.

  // Why the config that the change starts from cannot be read, if it cannot. The change must be able to mend it, and
  // must not escape the rules by doing so: the side then has the last config before it that can be read.
  std::string unreadable;

  // What the head's content is compared with. There must be a base.
  const Side& Start() const { return fork ? *fork : *base; }
};

// Refuses a config that cannot be read, unless the head mends it.
Sides ReadSides(const Git& git, const std::string& head, const std::optional<std::string>& base);

}  // namespace assay
