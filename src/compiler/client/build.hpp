// Programs that do not come from source, and those that are to be embedded.
#pragma once

#include "compiler/compiler.h"

#include <llvm/ADT/StringRef.h>

#include <optional>

namespace socl {

// Like socl_compile(), for the result of translateService.
socl_module *adoptBitcode(const socl_target &target, socl_module_kind kind, llvm::StringRef bitcode,
                          const char *optionText, GString *log, GError **error);

// The name of the item in which socl_build() looks for an embedded program.
std::optional<std::string> programItem(const socl_target &target, const char *text,
                                       const char *optionText, GError **error);

// Like socl_build() with both sets of options, and also fills in that item.
socl_module *buildToEmbed(const socl_target &target, const char *text, const char *optionText,
                          const char *includes, std::string &item, GString *log, GError **error);

} // namespace socl
