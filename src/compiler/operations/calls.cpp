// The calls that stand for custom operations.
#include "compiler/kernel_ir.hpp"
#include "compiler/operations.hpp"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormatVariadic.h>

using namespace llvm;

namespace socl {
namespace {

StringRef nameIn(StringRef symbol)
{
    return symbol.drop_front(primitive::operationPrefix.size()).rsplit('_').first;
}

const streamocl_operation *findByName(StringRef name, const socl_target &target)
{
    for (const streamocl_operation &operation : operationsOf(target))
        if (name == operation.name)
            return &operation;
    return nullptr;
}

// The modifier `z` writes a constant 0 as x0.
std::string assemblyOf(const streamocl_operation &operation)
{
    return formatv(".insn r4 {0:x2}, {1}, {2}, ", operation.encoding % 128,
                   (operation.encoding >> 12) % 8, (operation.encoding >> 25) % 4)
               .str() +
           "$0, ${1:z}, ${2:z}, ${3:z}";
}

} // namespace

bool isOperation(const Function &function)
{
    Type *word = Type::getInt32Ty(function.getContext());
    return function.isDeclaration() && function.getName().starts_with(primitive::operationPrefix) &&
           function.getFunctionType() == FunctionType::get(word, {word, word, word}, false);
}

std::string findMissingOperation(const Module &ir, const socl_target &target)
{
    for (const Function &function : ir) {
        if (!isOperation(function))
            continue;
        const StringRef name = nameIn(function.getName());
        const streamocl_operation *offered = findByName(name, target);
        if (!offered || operationSymbol(*offered) != function.getName())
            return ("uses the custom operation '" + name + "', which this device " +
                    (offered ? "defines differently" : "lacks"))
                .str();
    }
    return {};
}

// Not speculatable, since a body may rely on the condition that guards its use.
void purifyOperations(Module &ir)
{
    for (Function &function : ir) {
        if (!isOperation(function))
            continue;
        function.setAttributes({});
        function.setDoesNotAccessMemory();
        function.setDoesNotThrow();
        function.setWillReturn();
        function.setNoSync();
        for (User *user : function.users())
            if (auto *call = dyn_cast<CallInst>(user))
                call->setAttributes({});
    }
}

const streamocl_operation *operationOf(const Instruction &instruction, const socl_target &target)
{
    const auto *call = dyn_cast<CallInst>(&instruction);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    return callee && isOperation(*callee) ? findByName(nameIn(callee->getName()), target) : nullptr;
}

const streamocl_operation *operationOfAssembly(StringRef text, const socl_target &target)
{
    for (const streamocl_operation &operation : operationsOf(target))
        if (text == assemblyOf(operation))
            return &operation;
    return nullptr;
}

void lowerOperations(Module &ir, const socl_target &target)
{
    for (const streamocl_operation &operation : operationsOf(target)) {
        Function *function = ir.getFunction(operationSymbol(operation));
        if (!function)
            continue;
        InlineAsm *code = InlineAsm::get(function->getFunctionType(), assemblyOf(operation),
                                         "=r,rJ,rJ,rJ", false);
        for (User *user : make_early_inc_range(function->users())) {
            auto *call = cast<CallInst>(user);
            call->setCalledOperand(code);
            call->setAttributes(function->getAttributes());
            call->setConvergent(); // or LLVM would move it out of a loop, and past its guard
        }
    }
}

} // namespace socl
