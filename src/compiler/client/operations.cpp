#include "compiler/operations.h"

#include "compiler/client/ask.hpp"
#include "compiler/client/cache_entry.hpp"
#include "compiler/operations.hpp"
#include "compiler/target.hpp"
#include "util/error.h"

#include <llvm/ADT/StringExtras.h>

namespace socl {
namespace {

// Why the operation cannot be offered, or null.
const char *findFault(const streamocl_operation &operation, const socl_target &target)
{
    if (!llvm::StringRef(target.triple).starts_with("riscv32"))
        return "only 32-bit RISC-V has custom operations";
    const llvm::StringRef name = operation.name;
    if (name.empty() || !llvm::all_of(name, [](char c) { return llvm::isAlnum(c) || c == '_'; }) ||
        !operation.body)
        return "it needs a body, and a name of letters, digits and underscores";
    return nullptr;
}

std::optional<CompiledOperation> loadOrCompile(const streamocl_operation &operation,
                                               const socl_target &target, GError **error)
{
    if (const char *fault = findFault(operation, target)) {
        g_set_error_literal(error, SOCL_ERROR, SOCL_ERROR_COMPILE, fault);
        return std::nullopt;
    }
    Storage storage;
    auto compile = [&](GError **failure) {
        return ask(operationService, {storage, failure}, target, operation);
    };
    return CacheEntry("operation", {describeTarget(target), operation.name, operation.body})
        .loadOr(compile, storage, error);
}

} // namespace
} // namespace socl

GPtrArray *socl_target_offer_operations(socl_target *target, GError **error)
{
    socl_target plain = *target;
    plain.core = {};
    plain.operations = nullptr;

    g_autoptr(GPtrArray) objects = g_ptr_array_new_with_free_func(
        [](void *object) { g_bytes_unref(static_cast<GBytes *>(object)); });
    std::string offers;
    for (const streamocl_operation &operation : socl::operationsOf(*target)) {
        const auto compiled = socl::loadOrCompile(operation, plain, error);
        if (!compiled) {
            g_prefix_error(error, "the custom operation '%s': ", operation.name);
            return nullptr;
        }
        g_ptr_array_add(objects, g_bytes_new(compiled->object.data(), compiled->object.size()));
        offers += compiled->offer;
    }
    target->operations = offers.empty() ? nullptr : g_intern_string(offers.c_str());
    return static_cast<GPtrArray *>(g_steal_pointer(&objects));
}
