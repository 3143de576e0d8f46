#include "compiler/kernel_ir.hpp"
#include "compiler/operations.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/Support/BLAKE3.h>

namespace socl {

std::string operationExtension(const streamocl_operation &operation)
{
    return std::string("cl_streamocl_op_") + operation.name;
}

std::string operationSymbol(const streamocl_operation &operation)
{
    constexpr size_t digestBytes = 16;
    const auto digest =
        llvm::BLAKE3::hash<digestBytes>(llvm::arrayRefFromStringRef(operation.body));
    return primitive::operationPrefix.str() + operation.name + "_" + llvm::toHex(digest, true);
}

} // namespace socl
