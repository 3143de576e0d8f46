// Each member first goes through the start of the back end, by itself. That settles its roundings
// as in its own code, so the fused kernel gives the same bits.
#include "compiler/fusion/fuse.hpp"

#include "compiler/backend/loops/interior.hpp"
#include "compiler/backend/scalar/optimise.hpp"
#include "compiler/backend/scalar/passes.hpp"
#include "compiler/backend/scalar/positions.hpp"
#include "compiler/backend/scalar/unroll_limit.hpp"
#include "compiler/compatibility.hpp"
#include "compiler/frontend/canonicalise.hpp"
#include "compiler/frontend/extract.hpp"
#include "compiler/frontend/module.hpp"
#include "compiler/fusion/inlining.hpp"
#include "compiler/fusion/rows.hpp"
#include "compiler/fusion/stencil.hpp"
#include "compiler/target_machine.hpp"
#include "util/error.h"

#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Linker/Linker.h>

using namespace llvm;

namespace socl {
namespace {

constexpr size_t longestName = 120;

class Fuser {
public:
    Fuser(const socl_target &target, const socl_recipe &recipe, TargetMachine &llvm)
        : recipe(recipe), machine(describeMachine(llvm, target)), optimiser(llvm),
          module("fused", context), code(recipe.member_count)
    {
        module.setTargetTriple(compatible::Triple(target.triple));
        module.setDataLayout(llvm.createDataLayout());
    }
    // Returns what is in the way, or null.
    const char *run(ArrayRef<socl_kernel_ir> kernels, Storage &storage, FusedKernel &result);

private:
    Function &makeItem(Module &own, const socl_kernel_ir &ir, const socl_recipe_member &member);
    bool link(const socl_kernel_ir &ir, unsigned member);
    const char *linkSteps(ArrayRef<socl_kernel_ir> kernels);
    const char *linkMembers(ArrayRef<socl_kernel_ir> kernels, FusedKernel &result);
    std::string name() const;
    Function &createBody();
    bool writeLoopBody(Function &body, Parameters &parameters);
    void clean(Function &kernel);

    const socl_recipe &recipe;
    const Machine machine;
    LLVMContext context;
    Optimiser optimiser;
    Module module;
    SmallVector<MemberCode> code;
};

Function &Fuser::makeItem(Module &own, const socl_kernel_ir &ir, const socl_recipe_member &member)
{
    socl_variant variant{};
    variant.flags = SOCL_VARIANT_NARROW_IDS | (member.single_trip ? SOCL_VARIANT_SINGLE_TRIP : 0);
    copy(member.local_size, variant.local_size);
    Function &item = bindPrimitives(own, {ir.info, ir.canonical.traits, variant, machine});
    guardDivisions(item);
    pinArithmetic(item, machine);
    limitUnrolling(item);
    optimiser.simplify(item);
    recogniseGlobalIds(item, variant);
    item.setAttributes({}); // what holds for its pointers does not among the other members
    return item;
}

bool Fuser::link(const socl_kernel_ir &ir, unsigned member)
{
    std::unique_ptr<Module> own = loadKernel(ir, context);
    if (!own)
        return false;
    StripDebugInfo(*own);
    Function *function = own->getFunction(kernelSymbol);
    MemberCode &result = code[member];
    result.info = &ir.info;
    const bool isConsumer = recipe.members[member].kind == SOCL_MEMBER_CONSUMER;
    if (isConsumer) {
        guardDivisions(*function);
        pinArithmetic(*function, machine);
    } else {
        result.signature =
            Function::Create(function->getFunctionType(), Function::ExternalLinkage, "", module);
        result.signature->setAttributes(function->getAttributes());
        function = &makeItem(*own, ir, recipe.members[member]);
    }
    // Types say nothing about what the accesses of two kernels have in common.
    for (Instruction &instruction : instructions(*function))
        instruction.setAAMetadata(AAMDNodes());

    const std::string symbol = "member." + std::to_string(member);
    function->setName(symbol);
    function->setLinkage(GlobalValue::ExternalLinkage);
    if (Linker::linkModules(module, std::move(own)))
        return false;
    (isConsumer ? result.signature : result.item) = module.getFunction(symbol);
    return true;
}

std::string Fuser::name() const
{
    std::string text;
    for (const auto &[member, own] : zip(recipe.members, code)) {
        const char *transfer = member.kind == SOCL_MEMBER_FILL ? "fill" : "copy";
        text += (text.empty() ? "" : "+") + std::string(own.info ? own.info->name : transfer);
        if (text.size() > longestName && &own != &code.back())
            return text + "+...";
    }
    return text;
}

Function &Fuser::createBody()
{
    Function *body = Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                                      Function::ExternalLinkage, "", module);
    IRBuilder<>(BasicBlock::Create(context, "", body)).CreateRetVoid();
    return *body;
}

bool Fuser::writeLoopBody(Function &body, Parameters &parameters)
{
    Instruction &end = body.getEntryBlock().back();
    IRBuilder<> builder(&end);
    SmallVector<Value *, 3> position;
    for (unsigned d = 0; d < recipe.dimensions; d++)
        position.push_back(askRange(builder, primitive::globalId, d));
    return Members(recipe, code, parameters, end, position).finish(false);
}

void Fuser::clean(Function &kernel)
{
    for (Function &function : module)
        if (&function != &kernel && !function.isDeclaration())
            function.deleteBody();
    optimiser.merge(kernel);
    for (Instruction &instruction : make_early_inc_range(instructions(kernel)))
        if (isa<AssumeInst>(instruction))
            instruction.eraseFromParent();
    optimiser.merge(kernel);
    eraseUnusedGlobals(module);
}

// Steps repeat, and those that are alike share their code.
const char *Fuser::linkSteps(ArrayRef<socl_kernel_ir> kernels)
{
    for (unsigned m = 0; m < recipe.member_count; m++) {
        unsigned alike = 0;
        while (encode(recipe.members[alike]) != encode(recipe.members[m]) ||
               kernels[alike].canonical.bitcode != kernels[m].canonical.bitcode)
            alike++;
        code[m] = code[alike];
        if (alike == m && !link(kernels[m], m))
            return "their IR cannot be linked";
    }
    return nullptr;
}

const char *Fuser::linkMembers(ArrayRef<socl_kernel_ir> kernels, FusedKernel &result)
{
    for (unsigned m = 0; m < recipe.member_count; m++) {
        if (recipe.members[m].kind == SOCL_MEMBER_FILL ||
            recipe.members[m].kind == SOCL_MEMBER_COPY)
            continue;
        if (!link(kernels[0], m))
            return "their IR cannot be linked";
        if (recipe.members[m].rows > 1) {
            const auto steps = runOneRow(*code[m].item, kernels[0].info, recipe, m);
            if (!steps)
                return "a work-item goes through several rows, but not by a plain loop";
            append_range(result.rowSteps, *steps);
            optimiser.tidy(*code[m].item);
        }
        if (code[m].item)
            expectGuardsToPass(*code[m].item);
        kernels = kernels.drop_front();
    }
    return nullptr;
}

const char *Fuser::run(ArrayRef<socl_kernel_ir> kernels, Storage &storage, FusedKernel &result)
{
    const bool isStencil = recipe.stencil.grid_count != 0;
    if (const char *obstacle = isStencil ? linkSteps(kernels) : linkMembers(kernels, result))
        return obstacle;

    const bool hasConsumer = recipe.members[recipe.member_count - 1].kind == SOCL_MEMBER_CONSUMER;
    Function &body = hasConsumer ? *code.back().signature : createBody();
    Parameters parameters(recipe, body);
    if (isStencil && !writeStencil(recipe, code, parameters, body, optimiser))
        return "a step has a loop, an index from a grid, or a neighbour at no constant distance";
    if (!isStencil && !(hasConsumer ? inlineProducers(recipe, code, parameters)
                                    : writeLoopBody(body, parameters)))
        return "a temporary is accessed in a way that registers cannot stand in for";
    Function &kernel = parameters.finish(name().c_str(), storage, result);
    if (verifyFunction(kernel))
        return "the result is invalid";
    clean(kernel);

    result.canonical.traits = traitsOf(kernel, result.info);
    result.canonical.bitcode = writeBitcode(module);
    return nullptr;
}

} // namespace

std::optional<FusedKernel> fuseKernels(const socl_target &target, const socl_recipe &recipe,
                                       ArrayRef<socl_kernel_ir> kernels, Storage &storage,
                                       GError **error)
{
    const std::unique_ptr<TargetMachine> machine =
        createTargetMachine(target, CodeGenOptLevel::Default, error);
    if (!machine)
        return std::nullopt;
    FusedKernel result = {};
    const char *obstacle = Fuser(target, recipe, *machine).run(kernels, storage, result);
    if (!obstacle)
        return result;
    g_set_error_literal(error, SOCL_ERROR, SOCL_ERROR_CODEGEN, obstacle);
    return std::nullopt;
}

} // namespace socl
