// What a host may ask of the compiler process about SPIR-V.
#pragma once

#include "compiler/protocol/services.hpp"

namespace socl {

// The translator, and the settings compile_memory and compile_seconds.
struct Translator {
    std::string path;
    uint64_t memoryLimit;
    uint64_t secondsLimit;
};

// Takes a module's words, and gives bitcode like Clang's but for its triple and layout.
inline constexpr Service<std::string, Translator, llvm::StringRef> translateService{"translate"};
// Makes a program of that. Fails with SOCL_ERROR_COMPILE if the log says why.
inline constexpr Service<Program, socl_target, socl_module_kind, llvm::StringRef, Options>
    adoptService{"adopt"};

SOCL_ARCHIVE_MEMBERS(Translator, path, memoryLimit, secondsLimit)

} // namespace socl
