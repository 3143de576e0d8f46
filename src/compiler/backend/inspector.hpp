// Prints and verifies the IR between passes, as the settings print_after and verify_each ask.
#pragma once

#include "compiler/protocol/services.hpp"

namespace llvm {
class Module;
} // namespace llvm

namespace socl {

class Inspector {
public:
    // What is printed goes to `log`, which reaches the host even if a later pass crashes.
    Inspector(const Inspection &wanted, const llvm::Module &module, const char *kernel,
              GString *log)
        : wanted(wanted), module(module), kernel(kernel), log(log)
    {
    }

    // `pass` is one of print_after's words. Invalid IR abandons the request.
    void after(const char *pass) const;

private:
    const Inspection &wanted;
    const llvm::Module &module;
    const char *kernel;
    GString *log;
};

} // namespace socl
