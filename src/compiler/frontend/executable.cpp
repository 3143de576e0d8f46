// Checks that a program is complete, and takes out the code that is faulty but can never run.
//
//     void trace(int on) { if (on) __asm__("pmevent 0;"); }   ->   void trace(int on) {}
//     kernel void k() { trace(0); }
#include "compiler/builtins/builtins.hpp"
#include "compiler/frontend/flatten.hpp"
#include "compiler/frontend/module.hpp"
#include "compiler/operations.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/StringSet.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/DebugInfoMetadata.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace socl {
namespace {

// What Clang's __builtin_return_address and the like become. They would reach into the host.
bool touchesMachineState(const Function &callee)
{
    constexpr StringLiteral prefixes[] = {
        "llvm.eh.",  "llvm.returnaddress", "llvm.frameaddress",  "llvm.clear_cache",
        "llvm.set.", "llvm.stackrestore",  "llvm.read_register", "llvm.write_register"};
    return any_of(prefixes, [&](StringRef prefix) { return callee.getName().starts_with(prefix); });
}

// An assembler label lets a program give any function the name of an intrinsic.
bool posesAsIntrinsic(const Function &callee)
{
    SmallVector<Type *> overloads;
    return callee.isIntrinsic() &&
           !Intrinsic::getIntrinsicSignature(callee.getIntrinsicID(), callee.getFunctionType(),
                                             overloads);
}

std::string blame(StringRef name, StringRef problem)
{
    return ("'" + demangle(name) + "' " + problem).str();
}

// Why the call cannot be made, or nothing.
std::string faultOf(const CallBase &call)
{
    const auto *callee = dyn_cast<Function>(call.getCalledOperand());
    if (!callee) {
        const DILocation *place = call.getDebugLoc();
        return blame(place ? place->getScope()->getSubprogram()->getName()
                           : call.getFunction()->getName(),
                     call.isInlineAsm() ? "contains inline assembly" : "contains an indirect call");
    }
    const StringRef name = callee->getName();
    if (callee->getFunctionType() != call.getFunctionType())
        return blame(name, "is called with types that differ from its definition's");
    if (callee->isTargetIntrinsic())
        return blame(name, "belongs to another kind of device");
    if (touchesMachineState(*callee) || posesAsIntrinsic(*callee))
        return blame(name, "cannot be used in a kernel");
    if (callee->isDeclaration() && !callee->isIntrinsic() && !isBuiltin(*callee) &&
        !isOperation(*callee))
        return blame(name, "is used but never defined");
    return {};
}

// Walks what kernels call, depth first.
class Checker {
public:
    explicit Checker(Module &ir)
    {
        for (GlobalVariable &variable : ir.globals())
            if (variable.isDeclaration())
                undefined.insert({&variable, &variable});
        for (size_t i = 0; i < undefined.size(); i++) {
            const auto [constant, variable] = undefined.begin()[static_cast<ptrdiff_t>(i)];
            for (const User *user : constant->users())
                if (isa<Constant>(user))
                    undefined.insert({user, variable});
        }
    }

    // Whether the function and all that it calls are free of faults.
    bool visit(Function &function)
    {
        const auto [known, isNew] = states.try_emplace(&function, State::Open);
        if (!isNew) {
            if (known->second == State::Open)
                refuse(function, "is recursive, which OpenCL C does not allow");
            return known->second == State::Sound;
        }
        bool sound = true;
        for (Instruction &instruction : instructions(function))
            sound &= visit(instruction);
        states[&function] = sound ? State::Sound : State::Faulty;
        return sound;
    }

    std::string log;
    bool canInline = true;
    SmallVector<CallBase *> faultyCalls;

private:
    enum class State { Open, Sound, Faulty };

    bool visit(Instruction &instruction)
    {
        const auto *array = dyn_cast<AllocaInst>(&instruction);
        if ((array && !array->isStaticAlloca()) || isa<IndirectBrInst>(instruction))
            return refuse(*instruction.getFunction(),
                          "uses alloca or a computed goto, which OpenCL C does not have");
        bool sound = true;
        for (const Value *operand : instruction.operand_values())
            if (const GlobalVariable *variable = undefined.lookup(operand))
                sound = report(blame(variable->getName(), "is used but never defined"));
        auto *call = dyn_cast<CallBase>(&instruction);
        if (!call)
            return sound;
        const std::string fault = faultOf(*call);
        if (fault.empty())
            return visit(*call->getCalledFunction()) && sound;
        faultyCalls.push_back(call);
        return report(fault);
    }

    // These two return false.
    bool report(const std::string &fault)
    {
        if (reported.insert(fault).second)
            log += "error: " + fault + "\n";
        return false;
    }

    bool refuse(const Function &function, StringRef problem)
    {
        canInline = false;
        return report(blame(function.getName(), problem));
    }

    // The undefined variables, and the constants that lead to one.
    MapVector<const Value *, const GlobalVariable *> undefined;
    DenseMap<const Function *, State> states;
    StringSet<> reported;
};

// The faults that are left in a copy of `kernels` once calls are inlined and constants propagated.
std::string findLiveFaults(const Module &ir, ArrayRef<Function *> kernels)
{
    ValueToValueMapTy copies;
    const std::unique_ptr<Module> copy = CloneModule(ir, copies);
    Flattener flattener;
    for (const Function *original : kernels)
        if (Function &kernel = *cast<Function>(copies[original]); flattener.flatten(kernel))
            flattener.propagateConstants(kernel);
    Checker checker(*copy);
    for (const Function *original : kernels)
        checker.visit(*cast<Function>(copies[original]));
    return checker.log;
}

// The call never runs, or has no effect and a result that nothing needs.
void erase(CallBase &call)
{
    if (!call.use_empty())
        call.replaceAllUsesWith(Constant::getNullValue(call.getType()));
    if (call.isTerminator())
        changeToUnreachable(&call);
    else
        call.eraseFromParent();
}

} // namespace

bool completeExecutable(Module &ir, std::string &log)
{
    lowerEmptyAssembly(ir);
    Checker checker(ir);
    SmallVector<Function *> suspects;
    for (Function &function : ir)
        if (isKernel(function) && !checker.visit(function))
            suspects.push_back(&function);
    if (!suspects.empty()) {
        const std::string faults = checker.canInline ? findLiveFaults(ir, suspects) : checker.log;
        log += faults;
        if (!faults.empty())
            return false;
    }
    for (CallBase *call : checker.faultyCalls)
        erase(*call);
    for (GlobalVariable &variable : ir.globals())
        if (variable.isDeclaration())
            variable.replaceAllUsesWith(Constant::getNullValue(variable.getType()));
    // Assembly outside any function defines nothing that a kernel may call.
    ir.setModuleInlineAsm("");
    return true;
}

} // namespace socl
