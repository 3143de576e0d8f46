// The arguments that a kernel gets besides its own, and the steps of canonicalisation that add
// them. socl_arg_role lists what they are.
#pragma once

#include "compiler/compiler.h"
#include "compiler/protocol/archive.hpp"

#include <llvm/IR/IRBuilder.h>

#include <map>
#include <vector>

namespace socl {

// A canonical kernel whose signature can grow.
class GrowingKernel {
public:
    GrowingKernel(llvm::Function &kernel, const socl_kernel_info &declared, Storage &storage);

    llvm::Function &function() const { return *kernel; }
    // Valid until the next request.
    socl_kernel_info info() const;

    // Stands for the argument until commit(), and until then no pass may run. Asking again gives
    // the same one.
    llvm::Value *request(socl_arg_role role, uint32_t source, const llvm::Twine &name);
    // Replaces the function, and returns TRUE, if anything has been requested.
    bool commit();

    // A builder at the function's start, behind all that stands for an argument.
    llvm::IRBuilder<> atStart() const;

private:
    llvm::Function *kernel;
    socl_kernel_info signature;
    Storage &storage;
    std::vector<socl_arg_info> arguments;
    std::vector<llvm::Instruction *> pending;
    std::map<std::pair<socl_arg_role, uint32_t>, size_t> indices;
};

// variables.cpp. The first is for an executable. It gives each program-scope variable its place,
// and adds the kernel that initialises them.
void layOutVariables(llvm::Module &ir);
void bindVariables(GrowingKernel &kernel);

// fields.cpp
void promotePointerFields(GrowingKernel &kernel);

// forms.cpp. The first must run for every form.
void reshapeRange(GrowingKernel &kernel, uint32_t form);
void offsetPointers(GrowingKernel &kernel);

// strips.cpp. Returns false if the kernel has no sum.
bool cutIntoStrips(GrowingKernel &kernel);

// generic.cpp. The first returns whether it has changed anything.
bool resolveSpaceQueries(GrowingKernel &kernel);
void resolveGenericAccesses(llvm::Function &kernel);

} // namespace socl
