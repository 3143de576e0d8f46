// The canonical form takes an address to mean the same in every space, and on a GPU only generic
// addresses do. Its constant space is also too small for buffers. So all pointers become generic,
// and LLVM later infers the spaces of those that it can trace.
//
//     load float, ptr addrspace(4) %table   ->   load float, ptr %table
//     @primes = addrspace(4) constant ...   ->   @constant = addrspace(1) constant ...
#include "compiler/backend/ptx/passes.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace socl {
namespace {

class Flattening final : public ValueMapTypeRemapper, public ValueMaterializer {
public:
    explicit Flattening(Module &module) : module(module) {}
    Function &run(Function &item);

private:
    Type *remapType(Type *type) override;
    Value *materialize(Value *value) override;
    Constant *map(const Constant *constant)
    {
        return MapValue(constant, copies, RF_None, this, this);
    }
    Constant *place(GlobalVariable &variable);
    Function *redeclare(Function &callee);

    Module &module;
    ValueToValueMapTy copies;
    DenseMap<Type *, Type *> types;
    SmallVector<std::pair<GlobalVariable *, const Constant *>> uninitialised;
};

Type *Flattening::remapType(Type *type)
{
    if (type->isPointerTy())
        return PointerType::getUnqual(type->getContext());
    if (Type *known = types.lookup(type))
        return known;
    const SmallVector<Type *> parts(
        map_range(type->subtypes(), [&](Type *part) { return remapType(part); }));
    if (equal(parts, type->subtypes()))
        return types[type] = type;
    if (const auto *structure = dyn_cast<StructType>(type))
        return types[type] = StructType::get(type->getContext(), parts, structure->isPacked());
    if (type->isFunctionTy())
        return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), type->isFunctionVarArg());
    return type->isArrayTy() ? ArrayType::get(parts[0], type->getArrayNumElements())
                             : type->getWithNewType(parts[0]);
}

Constant *Flattening::place(GlobalVariable &variable)
{
    GlobalVariable *placed = &variable;
    if (variable.getAddressSpace() != LocalSpace) {
        placed = new GlobalVariable(module, remapType(variable.getValueType()), true,
                                    GlobalValue::InternalLinkage, nullptr, "constant", nullptr,
                                    GlobalValue::NotThreadLocal, GlobalSpace);
        placed->setAlignment(module.getDataLayout().getPreferredAlign(&variable));
        uninitialised.emplace_back(placed, variable.getInitializer());
    }
    return ConstantExpr::getAddrSpaceCast(placed, remapType(placed->getType()));
}

// Only intrinsics take pointers, and their names say in which spaces.
Function *Flattening::redeclare(Function &callee)
{
    auto *type = cast<FunctionType>(remapType(callee.getFunctionType()));
    if (type == callee.getFunctionType())
        return &callee;
    Function *misnamed = Function::Create(type, callee.getLinkage(), callee.getName(), module);
    Function *named = Intrinsic::remangleIntrinsicFunction(misnamed).value_or(misnamed);
    if (named != misnamed)
        misnamed->eraseFromParent();
    return named;
}

Value *Flattening::materialize(Value *value)
{
    if (auto *variable = dyn_cast<GlobalVariable>(value))
        return place(*variable);
    if (auto *callee = dyn_cast<Function>(value))
        return redeclare(*callee);
    const auto *expression = dyn_cast<ConstantExpr>(value);
    return expression && expression->getOpcode() == Instruction::AddrSpaceCast
               ? map(expression->getOperand(0))
               : nullptr;
}

Function &Flattening::run(Function &item)
{
    Function &flat = *Function::Create(cast<FunctionType>(remapType(item.getFunctionType())),
                                       item.getLinkage(), "flat", module);
    for (auto [from, to] : zip(item.args(), flat.args()))
        copies[&from] = &to;
    SmallVector<ReturnInst *> returns;
    CloneFunctionInto(&flat, &item, copies, CloneFunctionChangeType::LocalChangesOnly, returns, "",
                      nullptr, this, this);
    while (!uninitialised.empty()) {
        const auto [variable, contents] = uninitialised.pop_back_val();
        variable->setInitializer(map(contents));
    }
    for (Instruction &instruction : make_early_inc_range(instructions(flat))) {
        if (!isa<AddrSpaceCastInst>(instruction))
            continue;
        instruction.replaceAllUsesWith(instruction.getOperand(0));
        instruction.eraseFromParent();
    }
    return flat;
}

} // namespace

Function &flattenAddressSpaces(Function &item)
{
    Module &module = *item.getParent();
    const SmallVector<GlobalVariable *> replaced(
        make_pointer_range(make_filter_range(module.globals(), [](const GlobalVariable &variable) {
            return variable.getAddressSpace() != LocalSpace;
        })));
    Function &flat = Flattening(module).run(item);
    item.eraseFromParent();
    for (GlobalVariable *variable : replaced) {
        variable->replaceAllUsesWith(PoisonValue::get(variable->getType()));
        variable->eraseFromParent();
    }
    return flat;
}

} // namespace socl
