// The object file that holds embedded kernels, as text/embedded.h lays it out.
#pragma once

#include "compiler/protocol/services.hpp"

namespace socl {

// See embedService.
std::optional<std::pair<std::string, std::vector<std::string>>>
emitEmbeddedObject(const socl_target &host, const char *sourceId, const Items &items,
                   const std::vector<std::string> &codes, GError **error);

} // namespace socl
