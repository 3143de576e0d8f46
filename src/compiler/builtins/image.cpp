// Image functions. Each overload is brought to the one form that library/image.cl implements.
//
// Until the kernel's parameters take their canonical types, an image is a global pointer that
// holds the address of its streamocl_image, and a sampler is a pointer that holds its bits.
#include "compiler/builtins/call.hpp"
#include "compiler/kernel_ir.hpp"

using namespace llvm;

namespace socl {
namespace {

Value *descriptor(Call &c)
{
    return c.CreateAddrSpaceCast(c.operand(0), c.getPtrTy());
}

// Not counting the layers of an array.
unsigned dimensions(const Call &c)
{
    return c.opaqueType[StringRef("ocl_image").size()] - '0';
}

Value *callLibrary(Call &c, const Twine &name, ArrayRef<Value *> operands)
{
    return c.CreateCall(c.library.import(Library::Image, name.str()), operands);
}

// Four coordinates, with an array's layer in z and zeros for those that the image lacks.
Value *normaliseCoordinates(Call &c, Value *given)
{
    Value *at = Constant::getNullValue(FixedVectorType::get(given->getType()->getScalarType(), 4));
    for (unsigned i = 0; i < dimensions(c); i++)
        at = c.withElement(at, i, c.element(given, i));
    if (c.opaqueType.contains("_array"))
        at = c.withElement(at, 2, c.element(given, dimensions(c)));
    return at;
}

Value *pixels(Call &c, Value *image)
{
    return c.CreateCall(
        declarePure(c.ir, primitive::imageData, c.getPtrTy(GlobalSpace), c.getPtrTy()), image);
}

// f, i or ui, or for SPIR-V n. Halves go through floats.
StringRef colourSuffix(const Call &c)
{
    const StringRef suffix = c.name.split("_image").second;
    return suffix == "h" ? "f" : suffix;
}

Value *read(Call &c)
{
    const bool hasSampler = c.site.arg_size() == 3;
    Value *image = descriptor(c);
    Value *sampler = hasSampler ? c.CreatePtrToInt(c.operand(1), c.getInt32Ty()) : c.getInt32(0);
    Value *at = normaliseCoordinates(c, c.operand(hasSampler ? 2 : 1));
    Value *data = pixels(c, image);
    Value *rank = c.getInt32(dimensions(c));

    const bool atReal = at->getType()->isFPOrFPVectorTy();
    Value *colour = nullptr;
    if (atReal && c.type->isFPOrFPVectorTy()) {
        colour = callLibrary(c, "sample_f", {image, data, rank, sampler, at});
    } else {
        Value *pixel = callLibrary(c, atReal ? "locate_f" : "locate_i", {image, rank, sampler, at});
        colour = callLibrary(c, "read_" + colourSuffix(c), {image, data, pixel});
    }
    return c.CreateFPTrunc(colour, c.type);
}

Value *write(Call &c)
{
    Value *image = descriptor(c);
    Value *at = normaliseCoordinates(c, c.operand(1));
    Value *data = pixels(c, image);
    Value *pixel =
        callLibrary(c, "locate_i", {image, c.getInt32(dimensions(c)), c.getInt32(0), at});
    Value *colour = c.operand(2);
    if (c.name.ends_with("h"))
        colour = c.CreateFPExt(colour, colour->getType()->getWithNewType(c.getFloatTy()));
    return callLibrary(c, "write_" + colourSuffix(c), {image, data, pixel, colour});
}

Value *loadField(Call &c, size_t offset)
{
    return c.CreateLoad(c.getInt32Ty(),
                        c.CreateConstInBoundsGEP1_32(c.getInt8Ty(), descriptor(c), offset));
}

template <size_t offset> Value *field(Call &c)
{
    return c.CreateZExt(loadField(c, offset), c.type);
}

Value *extents(Call &c)
{
    Value *result = Constant::getNullValue(c.type);
    for (unsigned i = 0; i < dimensions(c); i++)
        result = c.withElement(
            result, i, loadField(c, offsetof(streamocl_image, width) + (i * sizeof(int32_t))));
    return result;
}

constexpr Builtin builtins[] = {
    {"get_image_width", field<offsetof(streamocl_image, width)>},
    {"get_image_height", field<offsetof(streamocl_image, height)>},
    {"get_image_depth", field<offsetof(streamocl_image, depth)>},
    {"get_image_array_size", field<offsetof(streamocl_image, depth)>},
    {"get_image_channel_order", field<offsetof(streamocl_image, channel_order)>},
    {"get_image_channel_data_type", field<offsetof(streamocl_image, channel_type)>},
    {"get_image_dim", extents},
    {"__translate_sampler_initializer",
     [](Call &c) { return c.CreateIntToPtr(c.operand(0), c.type); }},
};

} // namespace

Expander findImage(StringRef name)
{
    if (name.starts_with("read_image"))
        return read;
    if (name.starts_with("write_image"))
        return write;
    return findIn(builtins, name);
}

} // namespace socl
