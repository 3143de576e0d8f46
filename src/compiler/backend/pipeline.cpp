#include "compiler/backend/pipeline.hpp"

#include "compiler/backend/debug/description.hpp"
#include "compiler/backend/groups/passes.hpp"
#include "compiler/backend/inspector.hpp"
#include "compiler/backend/loops/rows.hpp"
#include "compiler/backend/machine/passes.hpp"
#include "compiler/backend/machine/schedule/pass.hpp"
#include "compiler/backend/ptx/pipeline.hpp"
#include "compiler/backend/scalar/maths.hpp"
#include "compiler/backend/scalar/passes.hpp"
#include "compiler/backend/scalar/positions.hpp"
#include "compiler/backend/scalar/unroll_limit.hpp"
#include "compiler/check/instrument.hpp"
#include "compiler/kernel_ir.hpp"
#include "compiler/operations.hpp"
#include "compiler/target_machine.hpp"
#include "util/error.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace socl {
namespace {

// A work-item that reaches undefined behaviour ends, and does not run into whatever comes next.
void returnFromDeadEnds(Function &item)
{
    for (BasicBlock &block : item) {
        // Assumptions are what is left of other dead ends, and would count as side effects.
        for (Instruction &instruction : make_early_inc_range(block))
            if (isa<AssumeInst>(instruction))
                instruction.eraseFromParent();
        if (!isa<UnreachableInst>(block.getTerminator()))
            continue;
        block.getTerminator()->eraseFromParent();
        IRBuilder<>(&block).CreateRetVoid();
    }
}

std::string summarise(ArrayRef<std::string> remarks)
{
    if (remarks.empty())
        return "not vectorised: it does nothing";
    if (all_equal(remarks))
        return remarks[0];
    std::string text;
    for (const auto &[i, remark] : enumerate(remarks))
        text += (i == 0 ? "region " : "; region ") + std::to_string(i + 1) + " " + remark;
    return text;
}

// Leaves the entry point as the module's only function, and fills in `code` except for the object.
void transform(Module &module, Compilation &compilation, Description &description,
               const Inspector &inspect, Code &code)
{
    const bool quick = compilation.assumes(SOCL_VARIANT_QUICK);
    Optimiser optimiser(*compilation.machine.llvm);
    chooseMathsFunctions(module, compilation.machine);
    inspect.after("maths");
    Function &item = bindPrimitives(module, compilation);
    inspect.after("bind");
    guardDivisions(item);
    inspect.after("division");
    pinArithmetic(item, compilation.machine);
    inspect.after("arithmetic");
    if (!quick) {
        limitUnrolling(item);
        optimiser.simplify(item, compilation.machine.vectorBits >= 128);
        foldExtensions(item);
    }
    inspect.after("optimise");
    if (!compilation.wholeGroups())
        recogniseGlobalIds(item, compilation.variant);
    inspect.after("positions");
    returnFromDeadEnds(item);
    description.prepareItem(item, compilation);
    markCounters(item, compilation);
    if (transposeLocalArrays(item, compilation))
        optimiser.tidy(item);
    placeLocalVariables(item, compilation);
    inspect.after("scratch");

    Regions regions = splitAtBarriers(item, compilation);
    inspect.after("barriers");
    std::vector<RowCode> rows;
    SmallVector<std::string> remarks;
    code.lanes = 1;
    for (Region &region : regions.list) {
        rows.push_back(region.onlySteers
                           ? RowCode{{region.function, 1}, {}, nullptr}
                           : planRows(region, compilation, optimiser, remarks.emplace_back()));
        for (const Body &body : {rows.back().general, rows.back().interior}) {
            if (!body.function)
                continue;
            placePrivateArrays(*body.function, compilation);
            code.lanes = std::max(code.lanes, body.lanes);
        }
    }
    inspect.after("rows");

    description.prepareBodies(module);
    Function &entry = buildEntryPoint(regions, rows, compilation);
    description.finish(entry);
    inspect.after("nest");
    relaxLocalAtomics(entry);
    privatiseCounters(entry, compilation);
    if (!quick) {
        const bool isPipelined = compilation.machine.core.issue_width > 1;
        if (isPipelined)
            optimiser.exposeCounters(entry);
        optimiser.finish(entry);
        carryMasksInRegisters(entry, compilation.machine);
        if (isPipelined) {
            optimiser.shareLoads(entry);
            shortenLongIntegers(entry);
            optimiser.foldRanges(entry);
            computeSelects(entry);
        }
    }
    lockStores(entry, compilation);
    distrustBufferAlignment(entry);
    guardNonTemporalStores(entry);
    padLongVectors(entry);
    if (compilation.traits.flushes_subnormals)
        flushSubnormals(entry, compilation.machine);
    inspect.after("machine");

    code.remark = summarise(remarks);
    code.scratchBytes = fixedScratchBytes(compilation);
    code.scratchBytesPerItem = compilation.perItem.bytes;
    code.doubt = compilation.doubt;
    code.wholeGroups = compilation.wholeGroups();
}

bool emitObject(Module &module, TargetMachine &machine, const socl_target &target, Code &code,
                GError **error)
{
    std::string problem;
    raw_string_ostream problems(problem);
    SmallVector<char, 0> object;
    raw_svector_ostream stream(object);
    legacy::PassManager passes;
    if (verifyModule(module, &problems) || !addCodeGeneration(passes, machine, target, stream)) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_CODEGEN, "cannot emit object code: %s",
                    problem.c_str());
        return false;
    }
    passes.run(module);
    code.object.assign(object.data(), object.size());
    return true;
}

} // namespace

Machine describeMachine(TargetMachine &llvm, const socl_target &target)
{
    Machine machine;
    machine.llvm = &llvm;
    machine.vectorBits = target.vector_bits;
    machine.core = target.core;
    machine.x86 = llvm.getTargetTriple().isX86();
    auto hasX86 = [&](StringRef feature) {
        return machine.x86 && llvm.getMCSubtargetInfo()->checkFeatures(feature);
    };
    machine.fusedMultiplyAdd = hasX86("+fma") || llvm.getTargetTriple().isNVPTX() ||
                               llvm.getTargetTriple().isAArch64() ||
                               llvm.getTargetTriple().isRISCV();
    machine.gathers = hasX86("+avx2");
    machine.fastGathers = hasX86("+fast-gather");
    machine.maskRegisters = hasX86("+avx512vl") && hasX86("+avx512bw");
    machine.vectorRegisters = machine.x86 && !machine.maskRegisters ? 16 : 32;
    return machine;
}

std::optional<Code> compileKernel(const socl_kernel_ir &ir, const socl_variant &variant,
                                  const Inspection &inspection, GString *log, GError **error)
{
    LLVMContext context;
    context.setDiscardValueNames(true);
    const std::unique_ptr<Module> module = loadKernel(ir, context);
    if (!module) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_CODEGEN, "the kernel's IR is unreadable");
        return std::nullopt;
    }
    const bool quick = (variant.flags & SOCL_VARIANT_QUICK) != 0;
    const std::unique_ptr<TargetMachine> machine = createTargetMachine(
        ir.target, quick ? CodeGenOptLevel::None : CodeGenOptLevel::Default, error);
    if (!machine)
        return std::nullopt;
    Compilation compilation{*socl_kernel_ir_info(&ir), *socl_kernel_ir_traits(&ir), variant,
                            describeMachine(*machine, ir.target)};

    // Checked variants are instrumented here, while the form is canonical and has line tables.
    if (variant.checked && (ir.target.capabilities & STREAMOCL_TARGET_HOST_LIBRARIES) != 0)
        instrumentAccesses(*module, ir);
    Description description(*module, ir, variant);
    module->setSourceFileName(compilation.info.name); // by which a driver names the code
    Code code = {};
    code.sources = std::move(description.sources);
    const Inspector inspect(inspection, *module, compilation.info.name, log);
    inspect.after("frontend");
    if (ir.target.format == STREAMOCL_CODE_PTX)
        return compileToPtx(*module, compilation, inspect, code, error) ? std::optional(code)
                                                                        : std::nullopt;
    transform(*module, compilation, description, inspect, code);
    lowerOperations(*module, ir.target);
    if (!emitObject(*module, *machine, ir.target, code, error))
        return std::nullopt;
    return code;
}

} // namespace socl
