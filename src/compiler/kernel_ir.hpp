// The canonical form of a kernel: what the front end hands to the back end and to the analysis.
//
// The module has the target's triple and data layout, line tables, and one defined function: the
// kernel, under the name `kernelSymbol`, with the C calling convention. Everything it called,
// builtins included, is inlined, and SROA and simple clean-ups have run. Loops are not unrolled,
// and integer division is not yet guarded.
//
// Parameters match socl_kernel_info::args one to one. A structure is a `ptr byval` that is only
// read, an image is a pointer to its streamocl_image, and a sampler is an i32. Local variables are
// globals in the local address space; all other globals are constant. An access of the private
// address space reaches only private memory, and one of the global space may reach any.
//
// The only calls left are to LLVM's intrinsics, to SLEEF's scalar functions (`Sleef_sinf_u35`;
// pure, with scalar float, double or int operands and result, and only on targets with
// STREAMOCL_TARGET_HOST_LIBRARIES) and to the primitives named below and in sub_groups.hpp.
// Atomics are LLVM's atomic instructions.
//
// A kernel that a debugger is to see has the attribute recorded::debug, and may have debug records.
#pragma once

#include "compiler/compiler.h"
#include "compiler/frontend/printf.hpp"

#include <llvm/ADT/StringRef.h>

#include <memory>

namespace llvm {
class LLVMContext;
class Module;
} // namespace llvm

namespace socl {

enum AddressSpace : unsigned {
    PrivateSpace = 0,
    GlobalSpace = 1,
    LocalSpace = 3,
    ConstantSpace = 4
};

inline constexpr llvm::StringLiteral kernelSymbol = "__socl_kernel";

// Marks an atomic function of OpenCL C 1.x. The language lets it order nothing, though ours does.
inline constexpr llvm::StringLiteral unorderedMetadata = "socl.unordered";

namespace primitive {
// size_t (i32 dimension), pure. The dimension is a constant from 0 to 2.
inline constexpr llvm::StringLiteral globalId = "__socl_global_id"; // includes the offset
inline constexpr llvm::StringLiteral localId = "__socl_local_id";
inline constexpr llvm::StringLiteral groupId = "__socl_group_id";
inline constexpr llvm::StringLiteral globalSize = "__socl_global_size";
inline constexpr llvm::StringLiteral localSize = "__socl_local_size";
inline constexpr llvm::StringLiteral groupCount = "__socl_group_count";
inline constexpr llvm::StringLiteral globalOffset = "__socl_global_offset";
// i32 (), pure.
inline constexpr llvm::StringLiteral workDim = "__socl_work_dim";
// void (), convergent.
inline constexpr llvm::StringLiteral barrier = "__socl_barrier";
// ptr addrspace(1) (), pure: socl_hidden_args::printf_buffer. Not part of any footprint.
inline constexpr llvm::StringLiteral printfBuffer = "__socl_printf_buffer";
// ptr addrspace(1) (ptr image), pure: streamocl_image::data.
inline constexpr llvm::StringLiteral imageData = "__socl_image_data";
// i32 (i32, i32, i32), pure, but not to be speculated: a custom operation. Its name goes on from
// this prefix, and operations.hpp finds its latency.
inline constexpr llvm::StringLiteral operationPrefix = "__socl_operation_";

// These exist only on the way to the canonical form. The first two are called like the ids.
inline constexpr llvm::StringLiteral enqueuedLocalSize = "__socl_enqueued_local_size";
inline constexpr llvm::StringLiteral localLinearId = "__socl_local_linear_id";
// i32 (ptr), pure: the AddressSpace of what a generic pointer points to.
inline constexpr llvm::StringLiteral spaceOf = "__socl_space_of";
} // namespace primitive

struct CanonicalKernel {
    std::string bitcode;
    socl_kernel_traits traits = {};
    PrintfTable printfTable;
    bool optimise = true; // false under -cl-opt-disable
};

// Whether groups run one after another, in the order of their linear ids.
inline bool needsWholeGroups(const socl_kernel_traits &traits)
{
    return traits.has_barriers || traits.uses_local_memory || traits.may_wait;
}

// A private copy of the kernel's canonical form, in the caller's context. Null if it is unreadable.
std::unique_ptr<llvm::Module> loadKernel(const socl_kernel_ir &ir, llvm::LLVMContext &context);

} // namespace socl

struct socl_kernel_ir {
    socl_target target;
    socl_kernel_info info;
    socl::CanonicalKernel canonical;
};
