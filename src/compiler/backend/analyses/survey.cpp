#include "compiler/backend/analyses/survey.hpp"

#include "compiler/backend/analyses/shapes.hpp"
#include "compiler/backend/groups/passes.hpp"
#include "compiler/backend/scalar/passes.hpp"
#include "compiler/frontend/options.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/IR/Constants.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

#include <cmath>

using namespace llvm;

namespace socl {
namespace {

constexpr double dearOperation = 16; // a division, or a call
constexpr unsigned typicalLanes = 16;
constexpr int64_t longestUsefulStride = 64; // bytes
constexpr uint32_t longestUnrolledLoop = 16;
constexpr uint32_t largestUsefulFactor = 8;

bool isNear(Shape address)
{
    return address.hasStride() && std::abs(address.stride) <= longestUsefulStride;
}

double operationsIn(const Instruction &instruction)
{
    const auto *call = dyn_cast<CallInst>(&instruction);
    if (instruction.isIntDivRem() || instruction.getOpcode() == Instruction::FDiv ||
        (call && (!isa<IntrinsicInst>(call) || call->getIntrinsicID() == Intrinsic::sqrt)))
        return dearOperation;
    return isa<LoadInst>(instruction) || instruction.getType()->isFPOrFPVectorTy() ? 1 : 0;
}

class Surveyor {
public:
    Surveyor(Function &item, const socl_kernel_info &info) : item(item), info(info), flow(item) {}
    Survey run();

private:
    double weight(const Instruction &instruction) const
    {
        return std::pow(tripsPerLoop, flow.loops().getLoopDepth(instruction.getParent()));
    }
    bool collectArguments(Value *value, SmallVectorImpl<unsigned> &arguments, unsigned depth) const;
    void noteInfluence(Value *value, uint32_t largest);
    void findInfluences(const Shapes &shapes);
    bool transposes(const Shapes &first, const Shapes &second) const;
    double countVarying(const Shapes &shapes) const;
    double countScattered(const Shapes &shapes) const;
    bool storesContiguously(const Shapes &shapes) const;

    Function &item;
    const socl_kernel_info &info;
    const Flow flow;
    Survey survey;
};

// Whether `value` follows from constants and integer arguments alone.
bool Surveyor::collectArguments(Value *value, SmallVectorImpl<unsigned> &arguments,
                                unsigned depth) const
{
    if (auto *argument = dyn_cast<Argument>(value)) {
        arguments.push_back(argument->getArgNo() - FirstArgument);
        return argument->getArgNo() >= FirstArgument &&
               (argument->getType()->isIntegerTy(32) || argument->getType()->isIntegerTy(64));
    }
    if (!isa<BinaryOperator, CastInst>(value))
        return isa<ConstantInt>(value);
    return depth > 0 && all_of(cast<User>(value)->operands(), [&](Value *operand) {
               return collectArguments(operand, arguments, depth - 1);
           });
}

void Surveyor::noteInfluence(Value *value, uint32_t largest)
{
    SmallVector<unsigned> arguments;
    if (!collectArguments(value, arguments, 4))
        return;
    for (const unsigned index : arguments) {
        const uint32_t offset = info.args[index].offset;
        auto known =
            find_if(survey.influences, [&](const Influence &i) { return i.offset == offset; });
        if (known == survey.influences.end())
            survey.influences.push_back({offset, info.args[index].size, largest});
        else
            known->largest = std::max(known->largest, largest);
    }
}

// Null unless one comparison ends the loop.
const ICmpInst *exitTest(const Loop &loop)
{
    const BasicBlock *exiting = loop.getExitingBlock();
    return exiting ? dyn_cast<ICmpInst>(cast<BranchInst>(exiting->getTerminator())->getCondition())
                   : nullptr;
}

// Divisors, the factors of strides, and the bounds of loops that hold none but constant ones.
void Surveyor::findInfluences(const Shapes &shapes)
{
    for (Instruction &instruction : instructions(item)) {
        if (instruction.isIntDivRem() && !shapes.of(&instruction).isUniform())
            noteInfluence(instruction.getOperand(1), INT32_MAX);
        if (instruction.getOpcode() != Instruction::Mul)
            continue;
        for (unsigned side = 0; side < 2; side++)
            if (shapes.of(instruction.getOperand(side)).stride != 0)
                noteInfluence(instruction.getOperand(1 - side), largestUsefulFactor);
    }
    for (const Loop *loop : flow.loops().getLoopsInPreorder()) {
        const ICmpInst *test = exitTest(*loop);
        if (!test || shapes.diverges(loop) || !all_of(*loop, [](const Loop *inner) {
                return exitTest(*inner) && isa<Constant>(exitTest(*inner)->getOperand(1));
            }))
            continue;
        for (Value *operand : test->operands())
            noteInfluence(operand, longestUnrolledLoop);
    }
}

double Surveyor::countVarying(const Shapes &shapes) const
{
    double count = 0;
    for (const Instruction &instruction : instructions(item))
        count += shapes.of(&instruction).hasStride() ? 0 : weight(instruction);
    return count;
}

double Surveyor::countScattered(const Shapes &shapes) const
{
    double count = 0;
    for (const Instruction &instruction : instructions(item)) {
        const Value *pointer = getLoadStorePointerOperand(&instruction);
        if (!pointer || pointer->getType()->getPointerAddressSpace() == PrivateSpace)
            continue;
        const Shape shape = shapes.of(pointer);
        // Work-items that all store to one place do not differ along this axis at all.
        if (!isNear(shape) || (shape.isUniform() && isa<StoreInst>(instruction)))
            count += weight(instruction) * (isa<StoreInst>(instruction) ? 2 : 1);
    }
    return count;
}

bool Surveyor::storesContiguously(const Shapes &shapes) const
{
    return any_of(instructions(item), [&](const Instruction &instruction) {
        const auto *store = dyn_cast<StoreInst>(&instruction);
        return store && store->getPointerAddressSpace() == GlobalSpace &&
               isNear(shapes.of(store->getPointerOperand())) &&
               shapes.of(store->getPointerOperand()).stride > 0;
    });
}

bool Surveyor::transposes(const Shapes &first, const Shapes &second) const
{
    const Shapes *const shapes[] = {&first, &second};
    bool found[2] = {false, false};
    for (const Instruction &instruction : instructions(item)) {
        const Value *pointer = getLoadStorePointerOperand(&instruction);
        if (!pointer || pointer->getType()->getPointerAddressSpace() != GlobalSpace)
            continue;
        for (unsigned axis = 0; axis < 2; axis++) {
            const Shape along = shapes[axis]->of(pointer);
            found[axis] |=
                isNear(along) && along.stride != 0 && !isNear(shapes[1 - axis]->of(pointer));
        }
    }
    return found[0] && found[1];
}

Survey Surveyor::run()
{
    survey.hasLoops = !flow.loops().empty();
    double stores = 0;
    for (const Instruction &instruction : instructions(item)) {
        survey.instructions += weight(instruction);
        survey.operations += weight(instruction) * operationsIn(instruction);
        stores += isa<StoreInst>(instruction) ? weight(instruction) : 0;
        const Value *pointer = getLoadStorePointerOperand(&instruction);
        if (pointer && pointer->getType()->getPointerAddressSpace() == GlobalSpace) {
            Type *type = getLoadStoreType(const_cast<Instruction *>(&instruction));
            survey.narrowestAccess = std::min<uint64_t>(
                survey.narrowestAccess, item.getDataLayout().getTypeStoreSize(type));
        }
    }
    survey.size = item.getInstructionCount();
    survey.counts = findCounters(item) != nullptr;
    survey.storesRepeatedly = stores > 1;
    const Shapes first(flow, {0, typicalLanes});
    survey.varying[0] = countVarying(first);
    survey.scattered[0] = countScattered(first);
    survey.storesAlong[0] = storesContiguously(first);
    findInfluences(first);
    for (unsigned axis = 1; axis < 3; axis++) {
        if (param(item, GlobalId, axis)->use_empty() && param(item, LocalId, axis)->use_empty()) {
            survey.scattered[axis] = HUGE_VAL;
            continue;
        }
        const Shapes shapes(flow, {axis, typicalLanes});
        survey.varying[axis] = countVarying(shapes);
        survey.scattered[axis] = countScattered(shapes);
        survey.storesAlong[axis] = storesContiguously(shapes);
        if (axis == 1)
            survey.transposes = !survey.hasLoops && transposes(first, shapes);
    }
    return survey;
}

} // namespace

Survey surveyKernel(const socl_kernel_ir &ir)
{
    LLVMContext context;
    context.setDiscardValueNames(true);
    const std::unique_ptr<Module> module = loadKernel(ir, context);
    if (!module)
        return Survey{};
    const socl_variant any{};
    const Compilation compilation{*socl_kernel_ir_info(&ir), *socl_kernel_ir_traits(&ir), any, {}};
    const bool debuggable = module->getFunction(kernelSymbol)->hasFnAttribute(recorded::debug);
    Function &item = bindPrimitives(*module, compilation);
    Survey survey = normaliseFlow(item) ? Surveyor(item, compilation.info).run() : Survey{};
    survey.debuggable = debuggable;
    return survey;
}

} // namespace socl
