// Runs Polly, within a bound on its work.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

namespace llvm {
class Function;
} // namespace llvm

namespace polly {
class Scop;
} // namespace polly

namespace socl::analysis {

// Calls `read` with Polly's description of `function`, if it has one of all of it. Integers are
// taken not to wrap. Abandons the request if Polly and `read` need more operations of ISL.
void withScop(llvm::Function &function, llvm::function_ref<void(const polly::Scop &)> read,
              uint64_t operations = 200'000);

} // namespace socl::analysis
