#include "compiler/frontend/implicit.hpp"

#include "compiler/compatibility.hpp"
#include "compiler/kernel_ir.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Support/StringSaver.h>

using namespace llvm;

namespace socl {
namespace {

socl_arg_kind kindOf(socl_arg_role role)
{
    if (role == SOCL_ROLE_OFFSET || role == SOCL_ROLE_RANGE)
        return SOCL_ARG_VALUE;
    return role == SOCL_ROLE_LOCAL_END ? SOCL_ARG_LOCAL : SOCL_ARG_GLOBAL;
}

Type *typeOf(socl_arg_kind kind, LLVMContext &context)
{
    if (kind == SOCL_ARG_VALUE)
        return Type::getInt64Ty(context);
    return PointerType::get(context, kind == SOCL_ARG_LOCAL ? LocalSpace : GlobalSpace);
}

} // namespace

GrowingKernel::GrowingKernel(Function &kernel, const socl_kernel_info &declared, Storage &storage)
    : kernel(&kernel), signature(declared), storage(storage),
      arguments(declared.args, declared.args + declared.arg_count)
{
}

socl_kernel_info GrowingKernel::info() const
{
    socl_kernel_info result = signature;
    result.arg_count = arguments.size();
    result.args = arguments.data();
    return result;
}

Value *GrowingKernel::request(socl_arg_role role, uint32_t source, const Twine &name)
{
    const auto [entry, isNew] = indices.try_emplace({role, source}, arguments.size());
    if (isNew) {
        socl_arg_info &added = arguments.emplace_back();
        added.kind = kindOf(role);
        added.offset = signature.argument_bytes;
        added.size = sizeof(uint64_t);
        added.name = StringSaver(storage).save(name).data();
        added.type_name = "";
        added.role = role;
        added.source = source;
        signature.argument_bytes += added.size;
        pending.push_back(
            new FreezeInst(PoisonValue::get(typeOf(added.kind, kernel->getContext()))));
        pending.back()->insertInto(&kernel->getEntryBlock(), kernel->getEntryBlock().begin());
    }
    if (entry->second < kernel->arg_size())
        return kernel->getArg(entry->second);
    return pending[entry->second - kernel->arg_size()];
}

IRBuilder<> GrowingKernel::atStart() const
{
    BasicBlock &entry = kernel->getEntryBlock();
    return {&entry, pending.empty() ? entry.begin() : std::next(pending.front()->getIterator())};
}

bool GrowingKernel::commit()
{
    if (pending.empty())
        return false;
    SmallVector<Type *> types(kernel->getFunctionType()->params());
    for (const Instruction *placeholder : pending)
        types.push_back(placeholder->getType());
    Function &grown = *Function::Create(FunctionType::get(kernel->getReturnType(), types, false),
                                        kernel->getLinkage(), "", kernel->getParent());
    grown.takeName(kernel);
    grown.setAttributes(kernel->getAttributes());
    grown.setSubprogram(kernel->getSubprogram());
    compatible::moveBody(*kernel, grown);
    for (Argument &argument : grown.args()) {
        const unsigned index = argument.getArgNo();
        argument.setName(arguments[index].name);
        if (index < kernel->arg_size()) {
            kernel->getArg(index)->replaceAllUsesWith(&argument);
        } else {
            pending[index - kernel->arg_size()]->replaceAllUsesWith(&argument);
            pending[index - kernel->arg_size()]->eraseFromParent();
        }
    }
    std::exchange(kernel, &grown)->eraseFromParent();
    pending.clear();
    return true;
}

} // namespace socl
