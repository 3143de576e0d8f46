#include "compiler/target_machine.hpp"

#include "compiler/compatibility.hpp"
#include "compiler/target.hpp"
#include "util/error.h"

#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <mutex>

namespace socl {
namespace {

void initialiseLLVM()
{
    static std::once_flag once;
    std::call_once(once, [] {
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
        LLVMInitializeAArch64TargetInfo();
        LLVMInitializeAArch64Target();
        LLVMInitializeAArch64TargetMC();
        LLVMInitializeAArch64AsmPrinter();
        LLVMInitializeRISCVTargetInfo();
        LLVMInitializeRISCVTarget();
        LLVMInitializeRISCVTargetMC();
        LLVMInitializeRISCVAsmPrinter();
        LLVMInitializeRISCVAsmParser(); // custom operations are inline assembly
        LLVMInitializeNVPTXTargetInfo();
        LLVMInitializeNVPTXTarget();
        LLVMInitializeNVPTXTargetMC();
        LLVMInitializeNVPTXAsmPrinter();
    });
}

} // namespace

std::unique_ptr<llvm::TargetMachine>
createTargetMachine(const socl_target &target, llvm::CodeGenOptLevel level, GError **error)
{
    initialiseLLVM();
    const compatible::Triple triple(target.triple);
    std::string reason;
    const llvm::Target *backEnd = llvm::TargetRegistry::lookupTarget(triple, reason);
    if (!backEnd) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_CODEGEN, "cannot generate code for %s: %s",
                    target.triple, reason.c_str());
        return nullptr;
    }
    return std::unique_ptr<llvm::TargetMachine>(backEnd->createTargetMachine(
        triple, targetCpu(target), targetFeatures(target), llvm::TargetOptions(), llvm::Reloc::PIC_,
        llvm::CodeModel::Small, level));
}

} // namespace socl
