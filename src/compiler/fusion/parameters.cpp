#include "compiler/fusion/parameters.hpp"

#include "compiler/compatibility.hpp"

#include <llvm/IR/Module.h>
#include <llvm/Support/StringSaver.h>

using namespace llvm;

namespace socl {
namespace {

socl_arg_info describe(socl_arg_kind kind, uint32_t size, const char *name)
{
    return {kind, 0, size, name, "", 0, 0, 0, SOCL_ROLE_DECLARED, 0};
}

} // namespace

Parameters::Parameters(const socl_recipe &recipe, Function &body) : body(body)
{
    for (unsigned b = 0; b < recipe.buffer_count; b++)
        if (socl_buffer_is_in_memory(&recipe.buffers[b]))
            buffer(b);
}

Value *Parameters::find(socl_argument_source source, Type *type, socl_arg_info info,
                        AttributeSet attributes)
{
    Value *&value = known[{source.kind, source.index, source.offset}];
    if (!value) {
        auto *placeholder = new FreezeInst(PoisonValue::get(type));
        placeholder->insertInto(&body.getEntryBlock(), body.getEntryBlock().begin());
        list.push_back({placeholder, source, info, attributes});
        value = placeholder;
    }
    return value;
}

Value *Parameters::buffer(unsigned index)
{
    return find({SOCL_FROM_LAYOUT, index, offsetof(socl_buffer_layout, address)},
                PointerType::get(body.getContext(), GlobalSpace),
                describe(SOCL_ARG_GLOBAL, sizeof(uint64_t), "buffer"), {});
}

Value *Parameters::like(const Argument &original, const socl_arg_info &info, unsigned member)
{
    AttrBuilder attributes(body.getContext());
    if (original.hasByValAttr())
        attributes.addByValAttr(original.getParamByValType())
            .addAlignmentAttr(original.getParamAlign());
    return find({SOCL_FROM_ARGUMENTS, member, info.offset}, original.getType(), info,
                AttributeSet::get(body.getContext(), attributes));
}

Value *Parameters::value(socl_argument_source source, Type *type)
{
    const uint32_t bytes = body.getDataLayout().getTypeStoreSize(type);
    return find(source, type, describe(SOCL_ARG_VALUE, bytes, "value"), {});
}

Value *Parameters::size(IRBuilder<> &builder, socl_argument_source source)
{
    return builder.CreateTrunc(value(source, builder.getInt64Ty()),
                               builder.getIntPtrTy(body.getDataLayout()));
}

Function &Parameters::finish(const char *name, Storage &storage, FusedKernel &result)
{
    LLVMContext &context = body.getContext();
    SmallVector<Type *> types;
    SmallVector<AttributeSet> attributes;
    std::vector<socl_arg_info> arguments;
    uint64_t end = sizeof(socl_hidden_args);
    for (Parameter &parameter : list) {
        const uint32_t size = parameter.info.size;
        parameter.info.offset = alignTo(end, MinAlign(size, STREAMOCL_ALIGNMENT));
        end = parameter.info.offset + size;
        types.push_back(parameter.placeholder->getType());
        attributes.push_back(parameter.attributes);
        arguments.push_back(parameter.info);
        result.sources.push_back(parameter.source);
    }
    result.info.name = StringSaver(storage).save(name).data();
    result.info.attributes = "";
    result.info.arg_count = arguments.size();
    result.info.args = ArrayRef(arguments).copy(storage).data();
    result.info.argument_bytes = alignTo(end, sizeof(uint64_t));

    body.setName("");
    Function &kernel =
        *Function::Create(FunctionType::get(Type::getVoidTy(context), types, false),
                          GlobalValue::ExternalLinkage, kernelSymbol, body.getParent());
    kernel.setAttributes(AttributeList::get(context, {}, {}, attributes));
    kernel.setDoesNotThrow();
    kernel.setConvergent();
    kernel.addFnAttr("no-builtins");
    compatible::moveBody(body, kernel);
    for (auto [parameter, argument] : zip(list, kernel.args())) {
        parameter.placeholder->replaceAllUsesWith(&argument);
        parameter.placeholder->eraseFromParent();
    }
    return kernel;
}

} // namespace socl
