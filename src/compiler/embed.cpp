#include "compiler/embed.hpp"

#include "compiler/compatibility.hpp"
#include "compiler/target_machine.hpp"
#include "text/embedded.h"
#include "util/error.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Object/ObjectFile.h>
#include <llvm/Transforms/Utils/ModuleUtils.h>

#include <set>

using namespace llvm;

namespace socl {
namespace {

std::vector<std::string> undefinedSymbols(ArrayRef<std::string> codes)
{
    std::set<std::string> names;
    for (const std::string &code : codes) {
        const auto file = cantFail(object::ObjectFile::createObjectFile({code, ""}));
        for (const object::SymbolRef &symbol : file->symbols())
            if ((cantFail(symbol.getFlags()) & object::SymbolRef::SF_Undefined) != 0)
                names.insert(cantFail(symbol.getName()).str());
    }
    return {names.begin(), names.end()};
}

void defineObject(Module &module, StringRef sourceId, const Items &items,
                  ArrayRef<std::string> symbols)
{
    LLVMContext &context = module.getContext();
    auto number = [&](uint64_t value) { return ConstantInt::get(context, APInt(64, value)); };
    auto place = [&](Constant *value) {
        return new GlobalVariable(module, value->getType(), true, GlobalValue::PrivateLinkage,
                                  value);
    };
    auto text = [&](StringRef bytes) {
        return place(ConstantDataArray::getString(context, bytes));
    };

    std::map<std::string, std::pair<Constant *, uint64_t>> sorted;
    for (const auto &[name, bytes] : items)
        sorted[name] = {text(bytes), bytes.size()};
    for (const std::string &symbol : symbols)
        sorted[SOCL_ITEM_SYMBOL + symbol] = {
            Function::Create(FunctionType::get(Type::getVoidTy(context), false),
                             GlobalValue::ExternalLinkage, symbol, module),
            0};
    std::vector<Constant *> table;
    for (const auto &[name, item] : sorted)
        append_range(table, ArrayRef<Constant *>({text(name), item.first, number(item.second)}));

    GlobalVariable *pointer = place(place(ConstantStruct::getAnon(
        {number(SOCL_EMBEDDED_FORMAT), text(sourceId), number(sorted.size()),
         place(ConstantStruct::getAnon(context, table))})));
    pointer->setSection("streamocl_embedded");
    appendToUsed(module, pointer);
}

} // namespace

std::optional<std::pair<std::string, std::vector<std::string>>>
emitEmbeddedObject(const socl_target &host, const char *sourceId, const Items &items,
                   const std::vector<std::string> &codes, GError **error)
{
    const auto machine = createTargetMachine(host, CodeGenOptLevel::None, error);
    if (!machine)
        return std::nullopt;
    LLVMContext context;
    Module module("embedded kernels", context);
    module.setTargetTriple(compatible::Triple(host.triple));
    module.setDataLayout(machine->createDataLayout());
    const std::vector<std::string> symbols = undefinedSymbols(codes);
    defineObject(module, sourceId, items, symbols);

    SmallVector<char, 0> object;
    raw_svector_ostream stream(object);
    legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::ObjectFile)) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_CODEGEN, "cannot emit an object for %s",
                    host.triple);
        return std::nullopt;
    }
    passes.run(module);
    return std::pair(std::string(object.data(), object.size()), symbols);
}

} // namespace socl
