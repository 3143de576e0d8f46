// The option strings of clBuildProgram, clCompileProgram and clLinkProgram.
#pragma once

#include <glib.h>
#include <llvm/ADT/StringRef.h>

#include <optional>
#include <string>
#include <vector>

namespace socl {

enum class Stage { Compile, Link };

// The options that matter after Clang has run. Each is recorded as an attribute of every function,
// and so survives linking and program binaries.
namespace recorded {
inline constexpr llvm::StringLiteral optDisable = "-cl-opt-disable";
inline constexpr llvm::StringLiteral debug = "-g"; // at any level but 0
inline constexpr llvm::StringLiteral argInfo = "-cl-kernel-arg-info";
inline constexpr llvm::StringLiteral denormsAreZero = "-cl-denorms-are-zero";
inline constexpr llvm::StringLiteral strictAliasing = "-cl-strict-aliasing";
inline constexpr llvm::StringLiteral uniformGroups = "-cl-uniform-work-group-size";
// The language is one in which work-groups need not be uniform.
inline constexpr llvm::StringLiteral nonUniformLanguage = "socl-non-uniform-language";
} // namespace recorded

struct Options {
    std::string language = "CL1.2"; // as in -cl-std
    std::vector<std::string> clangArguments;
    std::vector<std::string> recorded;
    bool createLibrary = false;
};

// `text` may be null. Fails with SOCL_ERROR_OPTIONS.
std::optional<Options> parseOptions(const char *text, Stage stage, GError **error);

} // namespace socl
