#include "analysis/derive/accesses.hpp"

#include "compiler/kernel_ir.hpp"
#include "compiler/pointers.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Operator.h>

using namespace llvm;

namespace socl::analysis {

CallInst *asPrimitive(Value *value, StringRef name)
{
    auto *call = dyn_cast<CallInst>(value);
    const Function *callee = call ? call->getCalledFunction() : nullptr;
    return callee && callee->getName() == name ? call : nullptr;
}

namespace {

bool isBuffer(const socl_arg_info &arg)
{
    return arg.kind == SOCL_ARG_GLOBAL || arg.kind == SOCL_ARG_CONSTANT;
}

class AccessFinder {
public:
    AccessFinder(Function &kernel, const socl_kernel_info &kernelInfo)
        : layout(kernel.getParent()->getDataLayout()), info(kernelInfo)
    {
    }

    void visit(Instruction &instruction)
    {
        constexpr uint32_t both = SOCL_READ | SOCL_WRITE;
        if (auto *load = dyn_cast<LoadInst>(&instruction)) {
            add(*load, load->getPointerOperand(), sizeOf(load), SOCL_READ);
        } else if (auto *store = dyn_cast<StoreInst>(&instruction)) {
            add(*store, store->getPointerOperand(), sizeOf(store->getValueOperand()), SOCL_WRITE);
        } else if (auto *update = dyn_cast<AtomicRMWInst>(&instruction)) {
            add(*update, update->getPointerOperand(), sizeOf(update), both);
        } else if (auto *swap = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
            add(*swap, swap->getPointerOperand(), sizeOf(swap->getNewValOperand()), both);
        } else if (auto *block = dyn_cast<MemIntrinsic>(&instruction)) {
            if (auto *copy = dyn_cast<MemTransferInst>(block))
                add(*copy, copy->getRawSource(), copy->getLength(), SOCL_READ);
            add(*block, block->getRawDest(), block->getLength(), SOCL_WRITE);
        } else if (auto *call = dyn_cast<CallInst>(&instruction); call && touchesMemory(*call)) {
            for (Value *operand : call->args())
                if (operand->getType()->isPtrOrPtrVectorTy())
                    add(*call, operand, nullptr,
                        call->onlyReadsMemory() ? uint32_t{SOCL_READ} : both);
        }
    }

    std::vector<MemoryAccess> accesses;

private:
    static bool touchesMemory(const CallInst &call)
    {
        if (const auto *intrinsic = dyn_cast<IntrinsicInst>(&call))
            if (intrinsic->isAssumeLikeIntrinsic() ||
                intrinsic->getIntrinsicID() == Intrinsic::prefetch)
                return false;
        const Function *callee = call.getCalledFunction();
        return !call.doesNotAccessMemory() && !(callee && callee->getName().starts_with("__socl_"));
    }

    Value *sizeOf(const Value *value) const
    {
        return ConstantInt::get(Type::getInt64Ty(value->getContext()),
                                layout.getTypeStoreSize(value->getType()));
    }

    void addImages(MemoryAccess &access, Value *image) const
    {
        const auto *parameter = dyn_cast<Argument>(image->stripPointerCasts());
        for (uint32_t arg = 0; arg < info.arg_count; arg++)
            if (info.args[arg].kind == SOCL_ARG_IMAGE &&
                (!parameter || parameter->getArgNo() == arg))
                access.args.push_back(arg);
    }

    void addOrigin(MemoryAccess &access, Value *origin) const
    {
        if (auto *parameter = dyn_cast<Argument>(origin)) {
            if (isBuffer(info.args[parameter->getArgNo()]))
                access.args.push_back(parameter->getArgNo());
            return;
        }
        if (const CallInst *data = asPrimitive(origin, primitive::imageData))
            return addImages(access, data->getArgOperand(0));
        const unsigned space = access.pointer->getType()->getPointerAddressSpace();
        if (space == PrivateSpace || space == LocalSpace || !isUntraced(*origin))
            return;
        access.traced = false;
        for (uint32_t arg = 0; arg < info.arg_count; arg++)
            if (isBuffer(info.args[arg]))
                access.args.push_back(arg);
    }

    void add(Instruction &instruction, Value *pointer, Value *size, uint32_t mode)
    {
        if (instruction.isAtomic())
            mode = SOCL_READ | SOCL_WRITE | SOCL_ATOMIC;
        MemoryAccess access{&instruction, pointer, size, mode, {}, true};
        for (Value *origin : origins(pointer))
            addOrigin(access, origin);
        sort(access.args);
        access.args.erase(std::unique(access.args.begin(), access.args.end()), access.args.end());
        if (!access.args.empty())
            accesses.push_back(std::move(access));
    }

    const DataLayout &layout;
    const socl_kernel_info &info;
};

} // namespace

std::vector<MemoryAccess> findAccesses(Function &kernel, const socl_kernel_info &info)
{
    AccessFinder finder(kernel, info);
    for (Instruction &instruction : instructions(kernel))
        finder.visit(instruction);
    return std::move(finder.accesses);
}

} // namespace socl::analysis
