#include "compiler/target.hpp"

#include "compiler/hwcap.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringMap.h>
#include <llvm/TargetParser/Host.h>

#include <cstring>
#include <sys/auxv.h>
#include <vector>

namespace socl {
namespace {

bool isNative(const socl_target &target)
{
    return g_strcmp0(target.cpu, "native") == 0;
}

// The processor's name implies features that the kernel or a hypervisor may have switched off. On
// x86 LLVM lists those with a minus itself, but on AArch64 it lists only what is there.
std::string hostFeatures()
{
    std::vector<std::string> features;
    for (const auto &feature : llvm::sys::getHostCPUFeatures())
        features.push_back((feature.getValue() ? "+" : "-") + feature.getKey().str());
#ifdef __aarch64__
    g_auto(GStrv) absent = socl_absent_arm_features(getauxval(AT_HWCAP), getauxval(AT_HWCAP2));
    for (char **name = absent; *name; name++)
        features.push_back(std::string("-") + *name);
#endif
    llvm::sort(features); // which puts each minus after every plus, where it prevails
    return llvm::join(features, ",");
}

std::string describeCore(const streamocl_core &core)
{
    std::string text;
    for (const uint32_t number :
         {core.issue_width, core.spill_registers, core.chaining, core.unroll_budget,
          core.arithmetic_units, core.multiply_units, core.float_units, core.load_store_units,
          core.arithmetic_latency, core.multiply_latency, core.float_latency, core.divide_latency,
          core.float_divide_latency, core.local_load_latency, core.global_load_latency,
          core.jump_latency})
        text += llvm::utostr(number) + ' ';
    for (const streamocl_operation &operation :
         llvm::ArrayRef(core.operations, core.operation_count))
        text +=
            llvm::join_items('\0', operation.name, operation.body, llvm::utostr(operation.encoding),
                             llvm::utostr(operation.latency), "");
    return text;
}

} // namespace

std::string targetCpu(const socl_target &target)
{
    if (!isNative(target))
        return target.cpu ? target.cpu : "";
    static const llvm::StringRef host = llvm::sys::getHostCPUName();
    return host.str();
}

std::string targetFeatures(const socl_target &target)
{
    std::string stated = target.features ? target.features : "";
    if (!isNative(target))
        return stated;
    // Never destroyed, since kernels may still be compiling while the process exits.
    static const auto *const host = new std::string(hostFeatures());
    return stated.empty() ? *host : *host + "," + stated;
}

std::string describeTarget(const socl_target &target)
{
    return llvm::join_items(' ', target.triple, targetCpu(target), targetFeatures(target),
                            llvm::utostr(target.pointer_bits), llvm::utostr(target.vector_bits),
                            llvm::utostr(target.capabilities), describeCore(target.core));
}

} // namespace socl

socl_target socl_target_of(const streamocl_device_info *device)
{
    streamocl_target from = {};
    std::memcpy(&from, device->target, std::min(device->target->size, sizeof from));
    socl_target target = {
        from.triple,       from.cpu, from.features, from.pointer_bits, from.vector_bits,
        from.capabilities, {},       nullptr,       from.format};
    if (from.core)
        std::memcpy(&target.core, from.core, std::min(from.core->size, sizeof target.core));
    return target;
}
