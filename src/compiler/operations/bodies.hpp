// The bodies of custom operations.
#pragma once

#include "compiler/protocol/services.hpp"

namespace socl {

// `target` offers no operations, since a body cannot use any.
std::optional<CompiledOperation>
compileOperation(const socl_target &target, const streamocl_operation &operation, GError **error);

} // namespace socl
