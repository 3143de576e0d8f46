#include "compiler/backend/inspector.hpp"

#include "compiler/abandon.hpp"

#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>

namespace socl {

void Inspector::after(const char *pass) const
{
    const bool prints =
        llvm::is_contained(wanted.printAfter, pass) || llvm::is_contained(wanted.printAfter, "all");
    std::string text;
    llvm::raw_string_ostream stream(text);
    if (prints) {
        stream << "; *** IR of kernel " << kernel << " after " << pass << " ***\n" << module;
        g_string_append(log, text.c_str());
        text.clear();
    }
    if ((prints || wanted.verifyEach) && llvm::verifyModule(module, &stream))
        abandon("the IR is invalid after the pass '%s': %s", pass, text.c_str());
}

} // namespace socl
