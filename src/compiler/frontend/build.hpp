// Whole programs: compiling, linking, and reading what a program binary holds. The signatures in
// the results point into `storage`.
#pragma once

#include "compiler/frontend/clang.hpp"
#include "compiler/protocol/services.hpp"

namespace socl {

// These three explain a failure in `log`.
std::optional<std::pair<Program, Dependencies>>
compileProgram(const Source &source, socl_module_kind kind, Storage &storage, GString *log);
std::optional<Program> linkProgram(const socl_target &target, socl_module_kind kind,
                                   llvm::ArrayRef<llvm::StringRef> bitcodes, Storage &storage,
                                   GString *log);
// For IR that was imported from SPIR-V.
std::optional<Program> adoptProgram(const socl_target &target, socl_module_kind kind,
                                    llvm::StringRef bitcode, const Options &options,
                                    Storage &storage, GString *log);

// Fails with SOCL_ERROR_BINARY.
std::optional<std::vector<socl_kernel_info>> describeBitcode(const socl_target &target,
                                                             llvm::StringRef bitcode,
                                                             Storage &storage, GError **error);

} // namespace socl
