#pragma once

#include "offload/tree.hpp"

namespace socl::offload {

// Whether the function may read what the nest leaves in a local variable. The nest itself must
// assign the variable before it reads it.
bool isLiveAfter(const Function &function, const Node &nest, const Variable &variable);

} // namespace socl::offload
