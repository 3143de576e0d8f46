// A pointer that arrives within a value becomes an argument of its own, so that the analysis can
// follow it and the runtime can bind its memory. SYCL passes most pointers that way.
//
//     kernel void k(struct s a) { a.p[i] = 0; }   ->   kernel void k(struct s a, int *p) { p[i] =
//     0; }
#include "compiler/frontend/implicit.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/IR/InstIterator.h>

using namespace llvm;

namespace socl {
namespace {

struct Field {
    const Argument *argument;
    uint64_t offset;
};

// Where `value` lies among the arguments. Structures are only read.
std::optional<Field> locate(const Value &value, const socl_kernel_info &info)
{
    if (const auto *whole = dyn_cast<Argument>(&value))
        return info.args[whole->getArgNo()].kind == SOCL_ARG_VALUE ? std::optional(Field{whole, 0})
                                                                   : std::nullopt;
    if (const auto *member = dyn_cast<ExtractValueInst>(&value)) {
        std::optional<Field> field = locate(*member->getAggregateOperand(), info);
        if (!field)
            return std::nullopt;
        Type *index = Type::getInt32Ty(value.getContext());
        SmallVector<Value *> path = {ConstantInt::get(index, 0)};
        for (const unsigned step : member->indices())
            path.push_back(ConstantInt::get(index, step));
        field->offset += member->getDataLayout().getIndexedOffsetInType(
            member->getAggregateOperand()->getType(), path);
        return field->offset + sizeof(uint64_t) <= info.args[field->argument->getArgNo()].size
                   ? field
                   : std::nullopt;
    }
    const auto *load = dyn_cast<LoadInst>(&value);
    if (!load)
        return std::nullopt;
    const DataLayout &layout = load->getDataLayout();
    APInt offset(layout.getIndexTypeSizeInBits(load->getPointerOperandType()), 0);
    const auto *structure = dyn_cast<Argument>(
        load->getPointerOperand()->stripAndAccumulateConstantOffsets(layout, offset, true));
    if (!structure || !structure->hasByValAttr() || offset.isNegative() ||
        offset.getZExtValue() + sizeof(uint64_t) > info.args[structure->getArgNo()].size)
        return std::nullopt;
    return Field{structure, offset.getZExtValue()};
}

} // namespace

void promotePointerFields(GrowingKernel &kernel)
{
    for (Instruction &pointer : make_early_inc_range(instructions(kernel.function()))) {
        if (!pointer.getType()->isPointerTy() ||
            pointer.getType()->getPointerAddressSpace() == LocalSpace)
            continue;
        const bool isCast =
            isa<IntToPtrInst>(pointer) && pointer.getOperand(0)->getType()->isIntegerTy(64);
        const std::optional<Field> field =
            locate(isCast ? *pointer.getOperand(0) : pointer, kernel.info());
        if (!field)
            continue;
        const socl_arg_info holder = kernel.info().args[field->argument->getArgNo()];
        Value *promoted = kernel.request(SOCL_ROLE_FIELD, holder.offset + field->offset,
                                         Twine(holder.name) + "+" + Twine(field->offset));
        pointer.replaceAllUsesWith(
            IRBuilder<>(&pointer).CreateAddrSpaceCast(promoted, pointer.getType()));
        pointer.eraseFromParent();
    }
}

} // namespace socl
