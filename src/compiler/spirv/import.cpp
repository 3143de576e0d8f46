#include "compiler/spirv/import.hpp"

#include "compiler/builtins/builtins.hpp"
#include "compiler/frontend/module.hpp"
#include "compiler/spirv/rewrite.h"
#include "compiler/spirv/stand_in.hpp"
#include "util/error.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/Transforms/Utils/Cloning.h>

using namespace llvm;

namespace socl {
namespace {

bool verify(const Module &ir, GError **error)
{
    std::string faults;
    raw_string_ostream stream(faults);
    if (!verifyModule(ir, &stream))
        return true;
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY, "the SPIR-V module is malformed: %s",
                StringRef(faults).split('\n').first.str().c_str());
    return false;
}

void renameBuiltin(Function &function)
{
    constexpr std::pair<StringLiteral, StringLiteral> names[] = {
        // The translator leaves these their names in SPIR-V.
        {"_Z11fmax_common", "_Z3max"},
        {"_Z11fmin_common", "_Z3min"},
        // SPIR-V's integers have no sign, so an image's format tells whether its colours have one.
        {"_Z11read_imagei", "_Z11read_imagen"},
        {"_Z12read_imageui", "_Z11read_imagen"},
        {"_Z12write_imagei", "_Z12write_imagen"},
        {"_Z13write_imageui", "_Z12write_imagen"},
    };
    for (const auto &[from, to] : names)
        if (StringRef rest = function.getName(); rest.consume_front(from))
            function.setName((to + rest).str());
}

// A plain name such as `step` is that of a function in another unit.
void markBuiltin(Function &function)
{
    const StringRef name = function.getName();
    if (!name.starts_with("_Z") && !name.starts_with("__"))
        return;
    renameBuiltin(function);
    function.addFnAttr(builtinAttribute);
    if (!isBuiltin(function))
        function.removeFnAttr(builtinAttribute);
    else if (name.contains("U3AS")) // with SPIR's numbers, the name may be that of another overload
        function.setName(name + ".spir");
}

void nameArguments(Function &kernel)
{
    SmallVector<Metadata *> names;
    for (const Argument &argument : kernel.args()) {
        const std::string name = argument.hasName() ? argument.getName().str()
                                                    : "arg" + std::to_string(argument.getArgNo());
        names.push_back(MDString::get(kernel.getContext(), name));
    }
    kernel.setMetadata("kernel_arg_name", MDNode::get(kernel.getContext(), names));
}

// The translator takes some of these from the module's strings, without counting them.
bool describesArguments(const Function &kernel)
{
    return all_of(ArrayRef<StringRef>({kernelMetadata, "kernel_arg_access_qual", "kernel_arg_type",
                                       "kernel_arg_base_type", "kernel_arg_type_qual"}),
                  [&](StringRef list) {
                      const MDNode *node = kernel.getMetadata(list);
                      return node && node->getNumOperands() == kernel.arg_size();
                  });
}

void adaptInstruction(Instruction &instruction)
{
    if (auto *call = dyn_cast<CallInst>(&instruction)) {
        call->setCallingConv(CallingConv::C);
    } else if (auto *variable = dyn_cast<AllocaInst>(&instruction)) {
        // The translator puts its temporaries where it needs them.
        BasicBlock &entry = instruction.getFunction()->getEntryBlock();
        if (variable->getParent() != &entry && isa<Constant>(variable->getArraySize()))
            variable->moveBefore(entry, entry.begin());
    } else if (instruction.getOpcode() == Instruction::FRem) { // it would call the C library
        IRBuilder<> builder(&instruction);
        instruction.replaceAllUsesWith(callBuiltin(builder, "fmod", instruction.getType(),
                                                   SmallVector<Value *>(instruction.operands())));
        instruction.eraseFromParent();
    }
}

// LLVM packs a vector of booleans into bits, which have no addresses.
bool addressesBit(const Instruction &instruction)
{
    const auto *address = dyn_cast<GetElementPtrInst>(&instruction);
    if (!address || address->getNumIndices() < 2)
        return false;
    const SmallVector<Value *> path(drop_end(address->indices()));
    const Type *outer = GetElementPtrInst::getIndexedType(address->getSourceElementType(), path);
    return outer->isVectorTy() && outer->isIntOrIntVectorTy(1);
}

void adaptVariable(GlobalVariable &variable)
{
    if (variable.getAddressSpace() == ConstantSpace)
        variable.setConstant(true);
    if (!variable.getAlign() && variable.getValueType()->isSized())
        variable.setAlignment(variable.getDataLayout().getABITypeAlign(variable.getValueType()));
}

// A function may be the entry point of several kernels. The translator keeps the last name.
void copySharedKernels(Module &ir, const socl_words &module)
{
    DenseMap<uint32_t, SmallVector<StringRef, 1>> names;
    SmallVector<uint32_t> shared;
    SOCL_FOR_EACH_INSTRUCTION (at, &module) {
        if (socl_opcode(at) != OpEntryPoint)
            continue;
        names[at[2]].push_back(reinterpret_cast<const char *>(&at[3]));
        if (names[at[2]].size() == 2)
            shared.push_back(at[2]);
    }
    for (const uint32_t id : shared) {
        Function *kernel = ir.getFunction(names[id].back());
        for (const StringRef name : names[id]) {
            ValueToValueMapTy copies;
            if (kernel && !kernel->isDeclaration() && !ir.getNamedValue(name))
                CloneFunction(kernel, copies)->setName(name);
        }
    }
}

bool adapt(Module &ir, GError **error)
{
    // LLVM's linker would drop these unless an earlier unit used them.
    for (GlobalObject &object : ir.global_objects())
        if (object.hasLinkOnceLinkage() || object.hasCommonLinkage())
            object.setLinkage(GlobalValue::WeakAnyLinkage);
    for (GlobalVariable &variable : ir.globals())
        adaptVariable(variable);
    for (Function &function : ir) {
        function.setCallingConv(CallingConv::C);
        if (function.isDeclaration() && !function.hasFnAttribute(builtinAttribute))
            markBuiltin(function);
        for (Instruction &instruction : make_early_inc_range(instructions(function)))
            adaptInstruction(instruction);
        if (any_of(instructions(function), addressesBit)) {
            g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY,
                        "a pointer into a vector of booleans is not supported");
            return false;
        }
        if (!isKernel(function))
            continue;
        if (!describesArguments(function) || !function.getReturnType()->isVoidTy()) {
            g_set_error(error, SOCL_ERROR, SOCL_ERROR_BINARY,
                        "the SPIR-V module is malformed: '%s' does not have a kernel's signature",
                        function.getName().str().c_str());
            return false;
        }
        if (function.hasLocalLinkage())
            function.setLinkage(GlobalValue::ExternalLinkage);
        nameArguments(function);
    }
    return true;
}

} // namespace

std::optional<std::string> importSpirv(const Translator &translator, StringRef words,
                                       GError **error)
{
    g_autoptr(socl_words) module = socl_words_read(words.data(), words.size(), error);
    if (!module)
        return std::nullopt;
    g_autoptr(GBytes) rewritten = socl_spirv_rewrite(module);
    size_t size = 0;
    const auto *bytes = static_cast<const char *>(g_bytes_get_data(rewritten, &size));
    const std::optional<std::string> bitcode = runTranslator(translator, {bytes, size}, error);
    if (!bitcode)
        return std::nullopt;

    LLVMContext context;
    const std::unique_ptr<Module> spir = readBitcode(*bitcode, context, error);
    if (!spir || !verify(*spir, error))
        return std::nullopt;
    const std::unique_ptr<Module> ir = renumberAddressSpaces(*spir);
    copySharedKernels(*ir, *module);
    initialiseLocalVariables(*ir);
    if (!replaceStandIns(*ir, error) || !adapt(*ir, error) || !verify(*ir, error))
        return std::nullopt;
    for (Function &function : *ir)
        if (!function.isDeclaration())
            restoreLoopTests(function);
    return writeBitcode(*ir);
}

} // namespace socl
