// Finds the calls to builtins, and hands each to its family.
#include "compiler/builtins/call.hpp"

using namespace llvm;

namespace socl {
namespace {

StringRef takeIdentifier(StringRef &text)
{
    unsigned length = 0;
    if (text.consumeInteger(10, length))
        return {};
    const StringRef identifier = text.take_front(length);
    text = text.substr(length);
    return identifier;
}

// Reads a name in the Itanium mangling, as far as the end of its first parameter.
Signature demangle(StringRef text)
{
    Signature signature;
    signature.name = text.consume_front("_Z") ? takeIdentifier(text) : std::exchange(text, {});
    for (text = text.ltrim("PVK"); text.consume_front("U"); text = text.ltrim("VK"))
        takeIdentifier(text);
    if (text.consume_front("Dv") && !text.consumeInteger(10, signature.elements))
        text.consume_front("_");
    signature.opaqueType = takeIdentifier(text);

    // Signed, unsigned and floating-point types, of 8 to 64 bits.
    constexpr StringLiteral codes = "csil"
                                    "htjm"
                                    "?Dfd";
    if (const size_t code = codes.find(text.empty() ? ' ' : text[0]); code != StringRef::npos) {
        signature.isSigned = code < 4;
        signature.elementBits = 8U << (code % 4);
    }
    return signature;
}

Expander findExpander(StringRef name)
{
    for (auto *family :
         {findWorkGroup, findInteger, findMaths, findConversion, findVector, findRelational,
          findGeometric, findAtomic, findImage, findSubGroup, findBits, findAddressSpace})
        if (const Expander expander = family(name))
            return expander;
    return nullptr;
}

Expander findExpander(const Function &function)
{
    if (!function.isDeclaration() || !function.hasFnAttribute(builtinAttribute))
        return nullptr;
    return findExpander(demangle(function.getName()).name);
}

} // namespace

Call::Call(CallInst &call, const Signature &signature, Library &builtins)
    : IRBuilder<>(&call), Signature(signature), site(call), ir(*call.getModule()),
      type(call.getType()), library(builtins)
{
    if (isa<FPMathOperator>(call))
        setFastMathFlags(call.getFastMathFlags());
}

Value *Call::spread(unsigned index)
{
    return spreadLike(operand(index), type);
}

Value *Call::spreadLike(Value *value, Type *shape)
{
    if (value->getType()->isVectorTy() || !shape->isVectorTy())
        return value;
    return CreateVectorSplat(elementCount(shape), value);
}

Value *Call::element(Value *value, unsigned index)
{
    return value->getType()->isVectorTy() ? CreateExtractElement(value, index) : value;
}

Value *Call::withElement(Value *aggregate, unsigned index, Value *value)
{
    return aggregate->getType()->isVectorTy() ? CreateInsertElement(aggregate, value, index)
                                              : value;
}

Value *Call::multiplyAdd(Value *a, Value *b, Value *c)
{
    return CreateIntrinsic(Intrinsic::fmuladd, {a->getType()}, {a, b, c});
}

Value *Call::atLeast(Value *x, Value *bound)
{
    if (x->getType()->isFPOrFPVectorTy())
        return CreateSelect(CreateFCmpOGT(x, bound), x, bound);
    return CreateBinaryIntrinsic(isSigned ? Intrinsic::smax : Intrinsic::umax, x, bound);
}

Value *Call::atMost(Value *x, Value *bound)
{
    if (x->getType()->isFPOrFPVectorTy())
        return CreateSelect(CreateFCmpOLT(x, bound), x, bound);
    return CreateBinaryIntrinsic(isSigned ? Intrinsic::smin : Intrinsic::umin, x, bound);
}

Value *Call::bitsOf(Value *x)
{
    Type *from = x->getType();
    return CreateBitCast(x, from->getWithNewType(getIntNTy(from->getScalarSizeInBits())));
}

Function *declarePure(Module &ir, StringRef name, Type *result, ArrayRef<Type *> parameters)
{
    auto *function = cast<Function>(
        ir.getOrInsertFunction(name, FunctionType::get(result, parameters, false)).getCallee());
    function->setDoesNotAccessMemory();
    function->setDoesNotThrow();
    function->setWillReturn();
    function->setNoSync();
    function->setSpeculatable();
    return function;
}

bool namesBuiltin(StringRef identifier)
{
    return findExpander(identifier);
}

bool isPrintf(const Function &function)
{
    return function.isDeclaration() && function.isVarArg() &&
           function.getReturnType()->isIntegerTy() && demangle(function.getName()).name == "printf";
}

bool isBuiltin(const Function &function)
{
    return isPrintf(function) || findExpander(function);
}

Error expandBuiltins(Module &ir, Support support)
{
    Library library(ir, support);

    // Functions from the library call builtins in their turn.
    for (bool changed = true; changed;) {
        changed = false;
        for (Function &function : ir) {
            const Expander expand = function.use_empty() ? nullptr : findExpander(function);
            while (expand && !function.use_empty()) {
                auto *site = dyn_cast<CallInst>(function.user_back());
                if (!site)
                    return createStringError("it takes the address of " + function.getName());
                Call call(*site, demangle(function.getName()), library);
                const Expander approximate = findApproximation(call);
                Value *result = approximate ? approximate(call) : expand(call);
                if (!site->getType()->isVoidTy())
                    site->replaceAllUsesWith(result);
                site->eraseFromParent();
                changed = true;
            }
        }
    }
    return Error::success();
}

} // namespace socl
