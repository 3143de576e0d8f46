#include "compiler/client/parts.hpp"

#include "compiler/client/ask.hpp"

namespace socl {
namespace {

// A part is divided into this many, unless it has no more kernels than `fewKernels`.
constexpr size_t divisions = 8;
constexpr size_t fewKernels = 32;

} // namespace

std::optional<llvm::StringRef> Parts::find(llvm::StringRef whole,
                                           llvm::ArrayRef<socl_kernel_info> kernels, size_t index,
                                           GError **error)
{
    const std::lock_guard hold(mutex);
    llvm::StringRef bitcode = whole;
    while (kernels.size() > fewKernels) {
        const size_t size = std::max(llvm::divideCeil(kernels.size(), divisions), fewKernels / 2);
        kernels = kernels.drop_front(index / size * size).take_front(size);
        index %= size;
        std::string &part = made[{kernels.data(), kernels.size()}];
        if (Storage storage; part.empty())
            part = ask(extractService, {storage, error}, bitcode, kernels).value_or("");
        if (part.empty())
            return std::nullopt;
        bitcode = part;
    }
    return bitcode;
}

} // namespace socl
