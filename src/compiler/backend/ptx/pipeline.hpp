// The back end for NVIDIA's GPUs. Threads take the place of the loop nest, the vectoriser and the
// regions between barriers.
#pragma once

#include "compiler/backend/inspector.hpp"
#include "compiler/backend/item.hpp"

namespace socl {

// Turns the module of a canonical kernel into PTX, and fills in `code`.
bool compileToPtx(llvm::Module &module, Compilation &compilation, const Inspector &inspect,
                  Code &code, GError **error);

} // namespace socl
