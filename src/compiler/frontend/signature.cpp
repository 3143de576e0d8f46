// Kernel signatures, from the metadata that Clang attaches, and the layout of argument blocks.
#include "compiler/abandon.hpp"
#include "compiler/frontend/limits.hpp"
#include "compiler/frontend/module.hpp"
#include "compiler/frontend/options.hpp"

#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/StringSaver.h>

using namespace llvm;

namespace socl {
namespace {

constexpr StringLiteral subGroupSizeMetadata = "intel_reqd_sub_group_size";

uint64_t integerAt(const MDNode &node, unsigned index)
{
    return mdconst::extract<ConstantInt>(node.getOperand(index))->getZExtValue();
}

StringRef argumentText(const Argument &argument, StringRef list)
{
    const MDNode *node = argument.getParent()->getMetadata(list);
    return cast<MDString>(node->getOperand(argument.getArgNo()))->getString();
}

uint32_t imageType(StringRef typeName)
{
    return StringSwitch<uint32_t>(typeName)
        .Case("image1d_t", CL_MEM_OBJECT_IMAGE1D)
        .Case("image1d_buffer_t", CL_MEM_OBJECT_IMAGE1D_BUFFER)
        .Case("image1d_array_t", CL_MEM_OBJECT_IMAGE1D_ARRAY)
        .Case("image2d_t", CL_MEM_OBJECT_IMAGE2D)
        .Case("image2d_array_t", CL_MEM_OBJECT_IMAGE2D_ARRAY)
        .Case("image3d_t", CL_MEM_OBJECT_IMAGE3D)
        .Default(0);
}

uint32_t accessQualifier(StringRef text)
{
    return StringSwitch<uint32_t>(text)
        .Case("read_only", CL_KERNEL_ARG_ACCESS_READ_ONLY)
        .Case("write_only", CL_KERNEL_ARG_ACCESS_WRITE_ONLY)
        .Case("read_write", CL_KERNEL_ARG_ACCESS_READ_WRITE)
        .Default(CL_KERNEL_ARG_ACCESS_NONE);
}

uint32_t typeQualifiers(StringRef text)
{
    return (text.contains("const") ? CL_KERNEL_ARG_TYPE_CONST : 0) |
           (text.contains("restrict") ? CL_KERNEL_ARG_TYPE_RESTRICT : 0) |
           (text.contains("volatile") ? CL_KERNEL_ARG_TYPE_VOLATILE : 0);
}

socl_arg_kind kindOf(const Argument &argument)
{
    // The metadata numbers address spaces as SPIR does, on every target.
    constexpr socl_arg_kind bySpace[] = {SOCL_ARG_VALUE, SOCL_ARG_GLOBAL, SOCL_ARG_CONSTANT,
                                         SOCL_ARG_LOCAL};
    const StringRef type = argumentText(argument, "kernel_arg_base_type");
    if (imageType(type))
        return SOCL_ARG_IMAGE;
    if (type == "sampler_t")
        return SOCL_ARG_SAMPLER;
    const MDNode *spaces = argument.getParent()->getMetadata(kernelMetadata);
    return bySpace[integerAt(*spaces, argument.getArgNo()) % std::size(bySpace)];
}

std::pair<uint64_t, Align> slotOf(const Argument &argument, socl_arg_kind kind)
{
    if (kind == SOCL_ARG_IMAGE)
        return {sizeof(streamocl_image), Align::Of<streamocl_image>()};
    if (kind == SOCL_ARG_SAMPLER)
        return {sizeof(uint32_t), Align::Of<uint32_t>()};
    if (kind != SOCL_ARG_VALUE)
        return {sizeof(uint64_t), Align::Of<uint64_t>()};
    const DataLayout &layout = argument.getParent()->getDataLayout();
    Type *type = argument.hasByValAttr() ? argument.getParamByValType() : argument.getType();
    return {layout.getTypeAllocSize(type),
            std::max(layout.getABITypeAlign(type), argument.getParamAlign().valueOrOne())};
}

std::string hintedTypeName(const MDNode &hint)
{
    const Type *type = cast<ValueAsMetadata>(hint.getOperand(0))->getType();
    constexpr const char *integers[] = {"char", "short", "int", "long"};
    constexpr const char *reals[] = {"", "half", "float", "double"};
    const unsigned size = Log2_32(std::clamp(type->getScalarSizeInBits(), 8U, 64U) / 8);
    std::string name = type->isFPOrFPVectorTy()
                           ? reals[size]
                           : std::string(integerAt(hint, 1) ? "" : "u") + integers[size];
    if (const auto *vector = dyn_cast<FixedVectorType>(type))
        name += utostr(vector->getNumElements());
    return name;
}

std::string attributesOf(const Function &kernel)
{
    std::vector<std::string> attributes;
    if (const MDNode *hint = kernel.getMetadata("vec_type_hint"))
        attributes.push_back("vec_type_hint(" + hintedTypeName(*hint) + ")");
    for (const std::string name : {"work_group_size_hint", "reqd_work_group_size"})
        if (const MDNode *size = kernel.getMetadata(name))
            attributes.push_back(name + "(" +
                                 join_items(',', utostr(integerAt(*size, 0)),
                                            utostr(integerAt(*size, 1)),
                                            utostr(integerAt(*size, 2))) +
                                 ")");
    if (const MDNode *size = kernel.getMetadata(subGroupSizeMetadata))
        attributes.push_back(
            (subGroupSizeMetadata + "(" + utostr(integerAt(*size, 0)) + ")").str());
    return join(attributes, " ");
}

socl_kernel_info describeKernel(const Function &kernel, Storage &storage)
{
    auto keep = [&](StringRef text) { return StringSaver(storage).save(text).data(); };
    std::vector<socl_arg_info> arguments;
    uint64_t end = sizeof(socl_hidden_args);
    for (const Argument &argument : kernel.args()) {
        socl_arg_info &info = arguments.emplace_back();
        info.kind = kindOf(argument);
        const auto [size, alignment] = slotOf(argument, info.kind);
        if (alignTo(end, alignment) + size > maxArgumentBytes)
            abandon("the arguments of '%s' have more than %zu bytes", keep(kernel.getName()),
                    maxArgumentBytes);
        info.offset = alignTo(end, alignment);
        info.size = size;
        info.name = keep(argumentText(argument, "kernel_arg_name"));
        info.type_name = keep(argumentText(argument, "kernel_arg_type"));
        info.access_qualifier = accessQualifier(argumentText(argument, "kernel_arg_access_qual"));
        info.type_qualifiers = typeQualifiers(argumentText(argument, "kernel_arg_type_qual"));
        info.image_type = imageType(argumentText(argument, "kernel_arg_base_type"));
        end = info.offset + size;
    }

    socl_kernel_info info = {};
    info.name = keep(kernel.getName());
    info.attributes = keep(attributesOf(kernel));
    info.arg_count = arguments.size();
    info.args = ArrayRef(arguments).copy(storage).data();
    info.publishes_args = kernel.hasFnAttribute(recorded::argInfo);
    info.argument_bytes = alignTo(end, sizeof(uint64_t));
    if (const MDNode *required = kernel.getMetadata("reqd_work_group_size"))
        for (unsigned i = 0; i < 3; i++)
            info.required_local_size[i] = integerAt(*required, i);
    if (const MDNode *required = kernel.getMetadata(subGroupSizeMetadata))
        info.required_sub_group_size = integerAt(*required, 0);
    info.allows_non_uniform = kernel.hasFnAttribute(recorded::nonUniformLanguage) &&
                              !kernel.hasFnAttribute(recorded::uniformGroups);
    if (const Function *initialiser = kernel.getParent()->getFunction(initialiserName))
        info.variable_bytes = initialiser->getFnAttributeAsParsedInteger(variableBytesAttribute);
    return info;
}

} // namespace

bool isKernel(const Function &function)
{
    return !function.isDeclaration() && function.hasMetadata(kernelMetadata);
}

std::vector<socl_kernel_info> describeKernels(const Module &ir, Storage &storage)
{
    std::vector<socl_kernel_info> kernels;
    for (const Function &function : ir)
        if (isKernel(function) && function.getName() != initialiserName)
            kernels.push_back(describeKernel(function, storage));
    if (const Function *initialiser = ir.getFunction(initialiserName))
        kernels.push_back(describeKernel(*initialiser, storage));
    return kernels;
}

} // namespace socl
