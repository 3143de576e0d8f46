// What a target comes to on this host. Thread-safe.
#pragma once

#include "compiler/compiler.h"

#include <string>

namespace socl {

// The target's processor and feature list in LLVM's notation, with "native" resolved.
std::string targetCpu(const socl_target &target);
std::string targetFeatures(const socl_target &target);

// Text that differs whenever generated code could; for cache keys.
std::string describeTarget(const socl_target &target);

} // namespace socl
