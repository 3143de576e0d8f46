// Opening bitcode takes time for each function in it, however few are read. So an executable with
// many kernels is divided into parts, and those again, as its kernels are asked for.
#pragma once

#include "compiler/compiler.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/StringRef.h>

#include <map>
#include <mutex>
#include <optional>
#include <string>

namespace socl {

// Thread-safe.
class Parts {
public:
    // Bitcode that holds `kernels[index]` and few others. It lives as long as this and `whole`.
    std::optional<llvm::StringRef> find(llvm::StringRef whole,
                                        llvm::ArrayRef<socl_kernel_info> kernels, size_t index,
                                        GError **error);

private:
    std::mutex mutex;
    std::map<std::pair<const socl_kernel_info *, size_t>, std::string> made; // by their kernels
};

} // namespace socl
