// What the supported versions of LLVM and Clang spell differently. No other file has an #if on the
// version, and a spelling that all of them accept needs no entry here.
#pragma once

#include <llvm/ADT/APInt.h>
#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Function.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/VirtualFileSystem.h>
#include <llvm/Target/TargetMachine.h>
#include <llvm/TargetParser/Triple.h>
#include <llvm/Transforms/Utils/LoopPeel.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

namespace clang {
class DeviceKernelAttr;
class DiagnosticConsumer;
class DiagnosticOptions;
class OpenCLKernelAttr;
} // namespace clang

namespace socl::compatible {

#if LLVM_VERSION_MAJOR >= 20
using IndexScales = llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4>; // for collectOffset()
using CodeGenMachine = llvm::TargetMachine;
#else
using IndexScales = llvm::MapVector<llvm::Value *, llvm::APInt>;
using CodeGenMachine = llvm::LLVMTargetMachine;
#endif

#if LLVM_VERSION_MAJOR >= 21
using Triple = llvm::Triple;
using KernelAttr = clang::DeviceKernelAttr;
#else
using Triple = std::string;
using KernelAttr = clang::OpenCLKernelAttr;
#endif

// The place before `instruction`, for the utilities that split a block.
inline auto before(llvm::Instruction &instruction)
{
#if LLVM_VERSION_MAJOR >= 20
    return instruction.getIterator();
#else
    return &instruction;
#endif
}

// Whether the vector form of the intrinsic takes this operand as a scalar.
inline bool operandStaysScalar(llvm::Intrinsic::ID intrinsic, unsigned operand)
{
#if LLVM_VERSION_MAJOR >= 20
    return llvm::isVectorIntrinsicWithScalarOpAtArg(intrinsic, operand, nullptr);
#else
    return llvm::isVectorIntrinsicWithScalarOpAtArg(intrinsic, operand);
#endif
}

// Moves all blocks of `from` into `to`, which has none.
inline void moveBody(llvm::Function &from, llvm::Function &to)
{
#if LLVM_VERSION_MAJOR < 21
    to.setIsNewDbgInfoFormat(from.IsNewDbgInfoFormat);
#endif
    to.splice(to.begin(), &from);
}

// The loop must be in LCSSA form, and stays so.
inline void peelFirstIteration(llvm::Loop &loop, llvm::LoopInfo &loops,
                               llvm::ScalarEvolution &evolution, llvm::DominatorTree &dominators,
                               llvm::AssumptionCache &assumptions)
{
    llvm::ValueToValueMapTy copies;
#if LLVM_VERSION_MAJOR >= 21
    llvm::peelLoop(&loop, 1, false, &loops, &evolution, dominators, &assumptions, true, copies);
#else
    llvm::peelLoop(&loop, 1, &loops, &evolution, dominators, &assumptions, true, copies);
#endif
}

inline llvm::SCEVExpander newExpander(llvm::ScalarEvolution &evolution,
                                      [[maybe_unused]] const llvm::Function &function)
{
#if LLVM_VERSION_MAJOR >= 22
    return llvm::SCEVExpander(evolution, "", false);
#else
    return llvm::SCEVExpander(evolution, function.getDataLayout(), "", false);
#endif
}

// LLVM's bitcode reader verifies a module that has debug information, and ends the process if that
// fails. Newer verifiers forbid a call to a kernel, which older program binaries have.
inline void acceptOlderBitcode()
{
#if LLVM_VERSION_MAJOR >= 21
    constexpr llvm::StringLiteral name = "disable-auto-upgrade-debug-info";
    llvm::cl::Option &option = *llvm::cl::getRegisteredOptions()[name];
    if (option.getNumOccurrences() == 0)
        option.addOccurrence(0, name, "true");
#endif
}

// `options`, as Clang's constructors take them.
inline decltype(auto) argument(clang::DiagnosticOptions &options)
{
#if LLVM_VERSION_MAJOR >= 21
    return options;
#else
    return &options;
#endif
}

// Gives a clang::CompilerInstance its files, and a printer that it does not own. As a template,
// this spares the other users of this header Clang's headers.
template <class Compiler>
void connect(Compiler &compiler, llvm::IntrusiveRefCntPtr<llvm::vfs::FileSystem> files,
             clang::DiagnosticConsumer &printer)
{
#if LLVM_VERSION_MAJOR >= 22
    compiler.setVirtualFileSystem(std::move(files));
    compiler.createDiagnostics(&printer, false);
    compiler.createFileManager();
#elif LLVM_VERSION_MAJOR >= 20
    compiler.createDiagnostics(*files, &printer, false);
    compiler.createFileManager(std::move(files));
#else
    compiler.createDiagnostics(&printer, false);
    compiler.createFileManager(std::move(files));
#endif
}

} // namespace socl::compatible
