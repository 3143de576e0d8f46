// Code generation for a described core, of whose width, units and latencies LLVM has no model.
#pragma once

#include "compiler/compiler.h"

namespace llvm {
class TargetMachine;
class raw_pwrite_stream;
namespace legacy {
class PassManager;
} // namespace legacy
} // namespace llvm

namespace socl {

// Adds LLVM's passes that write an object to `stream`, with our scheduler if the target's core
// issues several instructions at once. `target` must outlive them. False if LLVM cannot.
bool addCodeGeneration(llvm::legacy::PassManager &passes, llvm::TargetMachine &machine,
                       const socl_target &target, llvm::raw_pwrite_stream &stream);

} // namespace socl
