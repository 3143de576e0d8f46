#include "compiler/builtins/library.hpp"

#include "compiler/builtins/embedded.hpp"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace socl {

Library::Library(Module &into, Support target) : support(target), ir(into) {}

Library::~Library() = default;

Function *Library::import(Part part, StringRef name)
{
    if (!parts[part]) {
        const StringRef bitcode[] = {embedded::maths(),      embedded::wrappedMaths(),
                                     embedded::fusedMaths(), embedded::mendedMaths(),
                                     embedded::image(),      embedded::libclc()};
        parts[part] = cantFail(getLazyBitcodeModule({bitcode[part], "library"}, ir.getContext()));
    }
    Function *original = parts[part]->getFunction(name);
    if (!original || original->isDeclaration())
        return nullptr;
    Value *copy = MapValue(original, copies, RF_None, nullptr, this);
    while (!undefined.empty())
        copyDefinition(*undefined.pop_back_val());
    return cast<Function>(copy);
}

Function *Library::importBasic(StringRef name, StringRef accuracy, FunctionType *type)
{
    const bool isFloat = type->getReturnType()->isFloatTy();
    if (support.sleef)
        return declarePure(ir, ("Sleef_" + name + (isFloat ? "f_" : "_") + accuracy).str(),
                           type->getReturnType(), type->params());
    Function *mended = import(MendedMaths, (name + (isFloat ? "_f32" : "_f64")).str());
    return mended ? mended : importFromLibclc(name, type);
}

Function *Library::importFromLibclc(StringRef name, FunctionType *type)
{
    const std::string parameters(type->getNumParams(),
                                 type->getReturnType()->isFloatTy() ? 'f' : 'd');
    return import(Libclc, ("_Z" + Twine(name.size()) + name + parameters).str());
}

Value *Library::materialize(Value *value)
{
    if (auto *variable = dyn_cast<GlobalVariable>(value)) {
        undefined.push_back(variable);
        auto *copy = new GlobalVariable(ir, variable->getValueType(), true,
                                        GlobalValue::InternalLinkage, nullptr, variable->getName(),
                                        nullptr, {}, variable->getAddressSpace());
        copy->setAlignment(variable->getAlign());
        return copy;
    }
    auto *function = dyn_cast<Function>(value);
    if (!function)
        return nullptr;
    const StringRef name = function->getName();
    FunctionType *type = function->getFunctionType();
    if (!function->isDeclaration()) {
        undefined.push_back(function);
        return Function::Create(type, GlobalValue::ExternalLinkage, "library." + name, ir);
    }
    if (name.starts_with("Sleef_")) {
        const auto [stem, accuracy] = name.split('_').second.split('_');
        return importBasic(stem.drop_back(type->getReturnType()->isFloatTy()), accuracy, type);
    }
    if (name.starts_with("libclc_"))
        return importFromLibclc(name.split('_').second.split('_').first, type);
    // These differ from minnum and maxnum only in what libclc does not need, and would call
    // functions that few C libraries have.
    for (const auto &[newer, older] :
         {std::pair("llvm.minimumnum", "llvm.minnum"), std::pair("llvm.maximumnum", "llvm.maxnum")})
        if (StringRef types = name; types.consume_front(newer))
            return ir.getOrInsertFunction((older + types).str(), type).getCallee();
    auto *declaration = cast<Function>(ir.getOrInsertFunction(name, type).getCallee());
    if (!declaration->isIntrinsic())
        declaration->addFnAttr(builtinAttribute);
    return declaration;
}

void Library::copyDefinition(GlobalObject &original)
{
    if (auto *variable = dyn_cast<GlobalVariable>(&original)) {
        Constant *contents = MapValue(variable->getInitializer(), copies, RF_None, nullptr, this);
        cast<GlobalVariable>(copies[variable])->setInitializer(contents);
        return;
    }
    auto &function = cast<Function>(original);
    auto *copy = cast<Function>(copies[&function]);
    cantFail(function.materialize());
    for (auto [from, to] : zip(function.args(), copy->args()))
        copies[&from] = &to;
    SmallVector<ReturnInst *> returns;
    CloneFunctionInto(copy, &function, copies, CloneFunctionChangeType::DifferentModule, returns,
                      "", nullptr, nullptr, this);

    // The bitcode's calls are all convergent, and its TBAA tags know nothing of the program's.
    for (BasicBlock &block : *copy)
        for (Instruction &instruction : block) {
            instruction.setMetadata(LLVMContext::MD_tbaa, nullptr);
            if (auto *call = dyn_cast<CallInst>(&instruction))
                call->setAttributes({});
        }
}

} // namespace socl
