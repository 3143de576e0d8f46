// Transposes a local array that work-items mostly access at one large stride, as they do along a
// tile's columns or diagonals. Those accesses become contiguous, and the others become gathers.
//
//     tile[u + 16 * lid]   ->   tile[u % 16 * rows + u / 16 + lid]
//
// The two name the same element whatever u is, so no result rests on the analysis of strides.
#include "compiler/backend/analyses/survey.hpp"
#include "compiler/backend/groups/passes.hpp"
#include "compiler/backend/vectoriser/access.hpp"
#include "compiler/compatibility.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/ReplaceConstant.h>

#include <cmath>
#include <map>

using namespace llvm;

namespace socl {
namespace {

constexpr double leastGain = 2; // the accesses that gain, for each one that may lose
// With these, 32 bits hold all subscripts.
constexpr int64_t largestStride = 1 << 14; // bytes
constexpr uint64_t largestArray = 1 << 24; // bytes
constexpr int64_t mostLocalIds = 1 << 16;

struct Array {
    GlobalVariable *variable;
    uint64_t elementBytes = 0;
    SmallVector<Instruction *> accesses{};
};

// False unless the pointer only serves plain accesses to whole elements.
bool findAccesses(Value &pointer, Array &array)
{
    return all_of(pointer.uses(), [&](Use &use) {
        auto *user = dyn_cast<Instruction>(use.getUser());
        if (isa_and_nonnull<GetElementPtrInst>(user))
            return user->getType()->isPointerTy() && findAccesses(*user, array);
        if (!user || !isa<LoadInst, StoreInst>(user) || user->isAtomic() || user->isVolatile() ||
            (isa<StoreInst>(user) && use.getOperandNo() != StoreInst::getPointerOperandIndex()))
            return false;
        const uint64_t bytes = user->getDataLayout().getTypeStoreSize(getLoadStoreType(user));
        if (array.accesses.empty())
            array.elementBytes = bytes;
        array.accesses.push_back(user);
        return bytes == array.elementBytes && isPowerOf2_64(bytes) &&
               getLoadStoreAlignment(user) >= bytes &&
               array.variable->getAlign().valueOrOne() >= bytes;
    });
}

// In bytes; 0 if no stride is worth it.
int64_t chooseStride(const Array &array, const Flow &flow, const Shapes &shapes,
                     const Machine &machine)
{
    std::map<int64_t, double> scattered;
    double others = 0;
    for (const Instruction *access : array.accesses) {
        const Shape shape = shapes.of(getLoadStorePointerOperand(access));
        const double weight =
            std::pow(tripsPerLoop, flow.loops().getLoopDepth(access->getParent()));
        const AccessKind kind = classifyAccess(*access, shape, machine);
        if (kind == AccessKind::Scattered && shape.hasStride())
            scattered[shape.stride] += weight;
        else if (kind != AccessKind::Shared)
            others += weight;
    }
    const auto bytes = static_cast<int64_t>(array.elementBytes);
    for (const auto &[stride, weight] : scattered)
        if (weight > leastGain * others && stride % bytes == 0 &&
            std::abs(stride) <= largestStride &&
            all_of(scattered, [&, own = weight](const auto &other) { return other.second <= own; }))
            return stride;
    return 0;
}

// The bytes from the array's start, in 32 bits, where the analysis can follow their stride exactly.
Value *offsetOf(IRBuilder<> &builder, Value *pointer, const DataLayout &layout)
{
    const unsigned bits = layout.getIndexTypeSizeInBits(pointer->getType());
    compatible::IndexScales scales;
    APInt constant(bits, 0);
    for (; auto *step = dyn_cast<GetElementPtrInst>(pointer); pointer = step->getPointerOperand())
        step->collectOffset(layout, bits, scales, constant);
    Value *offset = builder.getInt(constant.trunc(32));
    for (auto [index, scale] : scales) {
        if (isa<SExtInst, ZExtInst>(index) && cast<CastInst>(index)->getSrcTy()->isIntegerTy(32))
            index = cast<CastInst>(index)->getOperand(0);
        index = builder.CreateSExtOrTrunc(index, builder.getInt32Ty());
        offset =
            builder.CreateAdd(offset, builder.CreateMul(index, builder.getInt(scale.trunc(32))));
    }
    return offset;
}

void transpose(const Array &array, int64_t strideBytes, const Shapes &shapes, Value *localId)
{
    GlobalVariable &old = *array.variable;
    const DataLayout &layout = old.getDataLayout();
    const auto bytes = static_cast<int64_t>(array.elementBytes);
    const int64_t columns = std::abs(strideBytes) / bytes;
    const auto rows = static_cast<int64_t>(
        divideCeil(layout.getTypeAllocSize(old.getValueType()), std::abs(strideBytes)));
    Type *element = ArrayType::get(Type::getInt8Ty(old.getContext()), bytes);
    Type *type = ArrayType::get(element, rows * columns);
    auto *variable =
        new GlobalVariable(*old.getParent(), type, false, old.getLinkage(), UndefValue::get(type),
                           old.getName(), nullptr, GlobalValue::NotThreadLocal, LocalSpace);
    variable->setAlignment(old.getAlign());

    for (Instruction *access : array.accesses) {
        IRBuilder<> builder(access);
        auto number = [&](int64_t n) { return ConstantInt::getSigned(builder.getInt32Ty(), n); };
        Value *pointer = getLoadStorePointerOperand(access);
        Value *moving = shapes.of(pointer).stride == strideBytes
                            ? localId
                            : Constant::getNullValue(localId->getType());
        // The first work-item's place may lie before the array, so it is counted from further back.
        Value *steps = builder.CreateSub(number(strideBytes > 0 ? mostLocalIds : 0),
                                         builder.CreateTrunc(moving, builder.getInt32Ty()));
        Value *start = builder.CreateAdd(offsetOf(builder, pointer, layout),
                                         builder.CreateMul(steps, number(strideBytes)));
        start = builder.CreateLShr(start, Log2_64(bytes));
        Value *row = builder.CreateUDiv(start, number(columns));
        row = strideBytes > 0 ? builder.CreateSub(row, number(mostLocalIds))
                              : builder.CreateSub(number(rows - 1), row);
        Value *place = builder.CreateAdd(
            builder.CreateMul(builder.CreateURem(start, number(columns)), number(rows)), row);
        place = builder.CreateAdd(builder.CreateSExt(place, moving->getType()), moving);
        access->replaceUsesOfWith(pointer, builder.CreateGEP(element, variable, place));
        if (auto *store = dyn_cast<StoreInst>(access))
            store->setAlignment(Align(bytes));
        else
            cast<LoadInst>(access)->setAlignment(Align(bytes));
    }
}

} // namespace

bool transposeLocalArrays(Function &item, const Compilation &compilation)
{
    const unsigned axis = compilation.variant.axis;
    const unsigned lanes = compilation.machine.vectorBits / 32;
    if (lanes == 0 || compilation.assumes(SOCL_VARIANT_QUICK | SOCL_VARIANT_SCALAR) ||
        compilation.variant.checked || compilation.traits.uses_printf || item.getSubprogram() ||
        compilation.variant.local_size[axis] < lanes)
        return false;
    SmallVector<GlobalVariable *> variables;
    for (GlobalVariable &variable : item.getParent()->globals())
        if (variable.getAddressSpace() == LocalSpace &&
            item.getDataLayout().getTypeAllocSize(variable.getValueType()) <= largestArray)
            variables.push_back(&variable);
    if (variables.empty() || !normaliseFlow(item))
        return false;
    for (Constant *variable : variables) {
        convertUsersOfConstantsToInstructions(variable);
        variable->removeDeadConstantUsers();
    }

    const Flow flow(item);
    const Shapes shapes(flow, {axis, lanes});
    bool hasChanged = false;
    for (GlobalVariable *variable : variables) {
        Array array{variable};
        if (!findAccesses(*variable, array))
            continue;
        if (const int64_t stride = chooseStride(array, flow, shapes, compilation.machine)) {
            transpose(array, stride, shapes, param(item, LocalId, axis));
            hasChanged = true;
        }
    }
    return hasChanged;
}

} // namespace socl
