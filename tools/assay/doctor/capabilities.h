// What `assay doctor` knows: the things outside assay that its commands use, and how to get each.
//
// Each is tried, and not just looked for, since a program that is installed may still fail to start. No trial uses the
// network or writes outside a temporary folder.
#pragma once

#include "records/capability.h"

namespace assay {

std::vector<records::Capability> TryCapabilities();

}  // namespace assay
