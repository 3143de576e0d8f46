// An address space is part of a pointer's type, so changing it takes a copy of the whole module.
// Generic pointers join the private ones, as they do in Clang's IR.
//
//     %g = addrspacecast ptr %p to ptr addrspace(4)
//     load i32, ptr addrspace(4) %g                     ->     load i32, ptr %p
//     load i32, ptr addrspace(2) %c                            load i32, ptr addrspace(4) %c
#include "compiler/spirv/import.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Intrinsics.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace socl {
namespace {

unsigned renumber(unsigned spir)
{
    constexpr AddressSpace ours[] = {PrivateSpace, GlobalSpace, ConstantSpace, LocalSpace};
    return spir < std::size(ours) ? ours[spir] : PrivateSpace; // generic, or built-in variables'
}

// Newer translators have types of their own for what Clang passes as pointers.
unsigned spaceOfOpaque(StringRef name)
{
    if (name == "spirv.Sampler")
        return ConstantSpace;
    return name == "spirv.Event" ? PrivateSpace : GlobalSpace;
}

class Renumbering final : public ValueMapTypeRemapper, public ValueMaterializer {
public:
    Type *remapType(Type *type) override
    {
        if (Type *known = types.lookup(type))
            return known;
        Type *result = rebuild(type);
        return types[type] = result;
    }

    // A constant cast may be left with the same space on both sides.
    Value *materialize(Value *value) override
    {
        const auto *expression = dyn_cast<ConstantExpr>(value);
        if (!expression || expression->getOpcode() != Instruction::AddrSpaceCast)
            return nullptr;
        Type *to = remapType(value->getType());
        Constant *from = expression->getOperand(0);
        if (remapType(from->getType()) != to)
            return nullptr;
        // Nothing private has a constant address.
        return from->isNullValue() ? Constant::getNullValue(to) : UndefValue::get(to);
    }

    AttributeList remapAttributes(const Function &function)
    {
        AttributeList attributes = function.getAttributes();
        for (const unsigned index : attributes.indexes())
            for (const Attribute::AttrKind kind : {Attribute::ByVal, Attribute::StructRet})
                if (attributes.hasAttributeAtIndex(index, kind))
                    attributes = attributes.replaceAttributeTypeAtIndex(
                        function.getContext(), index, kind,
                        remapType(attributes.getAttributeAtIndex(index, kind).getValueAsType()));
        return attributes;
    }

private:
    Type *rebuild(Type *type)
    {
        LLVMContext &context = type->getContext();
        if (type->isPointerTy())
            return PointerType::get(context, renumber(type->getPointerAddressSpace()));
        if (type->isTargetExtTy())
            return PointerType::get(context, spaceOfOpaque(type->getTargetExtName()));
        SmallVector<Type *> parts;
        for (Type *part : type->subtypes())
            parts.push_back(remapType(part));
        if (equal(parts, type->subtypes()))
            return type;
        if (const auto *function = dyn_cast<FunctionType>(type))
            return FunctionType::get(parts[0], ArrayRef(parts).drop_front(), function->isVarArg());
        if (const auto *structure = dyn_cast<StructType>(type))
            return StructType::get(context, parts, structure->isPacked());
        if (const auto *vector = dyn_cast<VectorType>(type))
            return VectorType::get(parts[0], vector->getElementCount());
        return ArrayType::get(parts[0], type->getArrayNumElements());
    }

    DenseMap<Type *, Type *> types;
};

void eraseIdleCasts(Function &function)
{
    for (Instruction &instruction : make_early_inc_range(instructions(function)))
        if (isa<AddrSpaceCastInst, BitCastInst>(instruction) &&
            instruction.getType() == instruction.getOperand(0)->getType()) {
            instruction.replaceAllUsesWith(instruction.getOperand(0));
            instruction.eraseFromParent();
        }
}

// Their names spell out their types.
void renameIntrinsics(Module &ir)
{
    for (Function &function : make_early_inc_range(ir))
        if (function.isIntrinsic())
            if (const std::optional<Function *> right =
                    Intrinsic::remangleIntrinsicFunction(&function)) {
                function.replaceAllUsesWith(*right);
                function.eraseFromParent();
            }
}

} // namespace

std::unique_ptr<Module> renumberAddressSpaces(const Module &spir)
{
    auto ir = std::make_unique<Module>("program", spir.getContext());
    ir->setDataLayout(spir.getDataLayout());
    Renumbering renumbering;
    ValueToValueMapTy copies;
    for (const GlobalVariable &variable : spir.globals()) {
        auto *copy = new GlobalVariable(*ir, renumbering.remapType(variable.getValueType()),
                                        variable.isConstant(), variable.getLinkage(), nullptr,
                                        variable.getName(), nullptr, GlobalValue::NotThreadLocal,
                                        renumber(variable.getAddressSpace()));
        copy->setAlignment(variable.getAlign());
        copies[&variable] = copy;
    }
    for (const Function &function : spir)
        copies[&function] =
            Function::Create(cast<FunctionType>(renumbering.remapType(function.getFunctionType())),
                             function.getLinkage(), 0, function.getName(), ir.get());

    for (const GlobalVariable &variable : spir.globals())
        if (variable.hasInitializer())
            cast<GlobalVariable>(copies[&variable])
                ->setInitializer(MapValue(variable.getInitializer(), copies, RF_None, &renumbering,
                                          &renumbering));
    for (const Function &function : spir) {
        auto &copy = *cast<Function>(copies[&function]);
        for (auto [from, to] : zip(function.args(), copy.args())) {
            to.setName(from.getName());
            copies[&from] = &to;
        }
        SmallVector<ReturnInst *> returns;
        if (!function.isDeclaration())
            CloneFunctionInto(&copy, &function, copies, CloneFunctionChangeType::ClonedModule,
                              returns, "", nullptr, &renumbering, &renumbering);
        copy.setAttributes(renumbering.remapAttributes(function));
        eraseIdleCasts(copy);
    }
    renameIntrinsics(*ir);
    return ir;
}

} // namespace socl
