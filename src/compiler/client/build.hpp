// Programs that do not come from source.
#pragma once

#include "compiler/compiler.h"

#include <llvm/ADT/StringRef.h>

namespace socl {

// Like socl_compile(), for the result of translateService.
socl_module *adoptBitcode(const socl_target &target, socl_module_kind kind, llvm::StringRef bitcode,
                          const char *optionText, GString *log, GError **error);

} // namespace socl
