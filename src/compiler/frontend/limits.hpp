// What the front end refuses outright. These are counted, so a program that is refused is refused
// everywhere, and long before the limits on memory and time. docs/reliability.md lists
// them.
#pragma once

#include <cstddef>

namespace clang {
class CompilerInstance;
} // namespace clang

namespace socl {

inline constexpr size_t maxSourceBytes = size_t{64} << 20; // of the program, and of each file
inline constexpr size_t maxOptionBytes = size_t{4} << 20;
inline constexpr size_t maxLogBytes = size_t{1} << 20;
// Inlining can grow a program exponentially; this is far beyond what compiles in useful time.
inline constexpr size_t maxInstructions = 2'000'000;
inline constexpr size_t maxArgumentBytes = size_t{1} << 20;
inline constexpr size_t maxConstantBytes = size_t{256} << 20; // that one kernel uses
inline constexpr size_t maxVariableBytes = size_t{256} << 20; // of a program
inline constexpr size_t maxPrivateBytes = size_t{256} << 20;  // of one work-item

// Abandons the compilation once macros, includes or nesting have gone beyond reason, and
// ignores the pragmas that drive Clang itself.
void restrain(clang::CompilerInstance &compiler);

} // namespace socl
