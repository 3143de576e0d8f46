// Compiles the bodies of custom operations, and writes the OpenCL C that offers them to programs.
//
// Operands and results travel as 32-bit words. For `float scale(float x, uchar n)`, a program gets
//
//     float streamocl_op_scale(float a, uchar b) { return as_float(PRIMITIVE(as_uint(a), b, 0)); }
//
// and the device gets object code for the reverse,
//
//     words[0] = as_uint(scale(as_float(words[0]), words[1]));
#include "compiler/operations/bodies.hpp"

#include "compiler/backend/scalar/optimise.hpp"
#include "compiler/backend/scalar/passes.hpp"
#include "compiler/frontend/build.hpp"
#include "compiler/frontend/canonicalise.hpp"
#include "compiler/kernel_ir.hpp"
#include "compiler/operations.hpp"
#include "compiler/target_machine.hpp"
#include "util/error.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FileSystem.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Target/TargetMachine.h>

using namespace llvm;

namespace socl {
namespace {

constexpr size_t operandCount = 3;
constexpr StringLiteral wrapperName = "__socl_body";
constexpr StringLiteral wordTypes[] = {"char",           "signed char", "unsigned char", "short",
                                       "unsigned short", "int",         "unsigned int",  "float"};

bool refuse(GError **error, const Twine &reason)
{
    g_set_error_literal(error, SOCL_ERROR, SOCL_ERROR_COMPILE,
                        StringRef(reason.str()).rtrim().str().c_str());
    return false;
}

std::string toWord(StringRef type, const std::string &value)
{
    return (type == "float" ? "as_uint(" : "(uint)(") + value + ")";
}

std::string fromWord(StringRef type, const std::string &word)
{
    return (type == "float" ? "as_float(" : "(" + type.str() + ")(") + word + ")";
}

// Diagnostics then name the operation, and count lines from the start of its body.
std::string sourceOf(const streamocl_operation &operation)
{
    return formatv("#line 1 \"{0}\"\n{1}\n\n", operation.name, operation.body);
}

// The type of the result, and then those of the operands.
using Prototype = std::vector<std::string>;

bool findPrototype(const streamocl_operation &operation, const socl_target &target,
                   Prototype &prototype, GError **error)
{
    const std::string text = sourceOf(operation);
    const Options options;
    g_autoptr(GString) log = g_string_new(nullptr);
    LLVMContext context;
    Dependencies dependencies;
    const Inquiry inquiry = {operation.name, prototype};
    if (!runClang({target, text.c_str(), options, {}, &inquiry}, context, log, dependencies))
        return refuse(error, Twine("its body does not compile:\n") + log->str);
    // Binaries know an operation by the digest of its body alone.
    auto isFile = [](const auto &sought) { return sys::fs::is_regular_file(sought.first); };
    if (any_of(dependencies.files, isFile) || dependencies.readsClock)
        return refuse(error, "its body must not include files or use the date and time");
    if (prototype.empty())
        return refuse(error, "its body must define one function of that name");
    if (prototype.size() < 2 || prototype.size() > 1 + operandCount)
        return refuse(error, formatv("it must have 1 to {0} operands, not {1}", operandCount,
                                     prototype.size() - 1));
    for (const std::string &type : prototype)
        if (!is_contained(wordTypes, type))
            return refuse(error, "its operands and result must be scalars of up to 32 bits, not '" +
                                     type + "'");
    return true;
}

std::string offer(const streamocl_operation &operation, const Prototype &prototype)
{
    SmallVector<std::string> parameters;
    SmallVector<std::string> words(operandCount, "0");
    for (const auto &[i, type] : enumerate(drop_begin(prototype))) {
        const std::string name = "__operand" + utostr(i);
        parameters.push_back(join_items(' ', type, name));
        words[i] = toWord(type, name);
    }
    const std::string symbol = operationSymbol(operation);
    return formatv("#define {0} 1\n"
                   "uint {1}(uint, uint, uint);\n"
                   "inline {2} streamocl_op_{3}({4}) {{ return {5}; }\n",
                   operationExtension(operation), symbol, prototype[0], operation.name,
                   join(parameters, ", "),
                   fromWord(prototype[0], symbol + "(" + join(words, ", ") + ")"));
}

std::string wrap(const streamocl_operation &operation, const Prototype &prototype)
{
    SmallVector<std::string> operands;
    for (const auto &[i, type] : enumerate(drop_begin(prototype)))
        operands.push_back(fromWord(type, "__words[" + utostr(i) + "]"));
    const std::string call = formatv("{0}({1})", operation.name, join(operands, ", "));
    return formatv("{0}kernel void {1}(global uint *__words) {{ __words[0] = {2}; }\n",
                   sourceOf(operation), wrapperName, toWord(prototype[0], call));
}

// The wrapper's canonical form is the entry point already: it has no work-items to loop over.
bool generate(const socl_kernel_ir &ir, SmallVectorImpl<char> &object, GError **error)
{
    LLVMContext context;
    const std::unique_ptr<Module> module = loadKernel(ir, context);
    const auto machine = createTargetMachine(ir.target, CodeGenOptLevel::Default, error);
    if (!machine)
        return false;
    auto isPrimitive = [](const Function &f) { return f.isDeclaration() && !f.isIntrinsic(); };
    if (any_of(*module, isPrimitive) || socl_kernel_ir_traits(&ir)->uses_local_memory)
        return refuse(error, "its result must follow from its operands alone, without work-item "
                             "functions, barriers, local memory or printf");

    StripDebugInfo(*module);
    Function &entry = *module->getFunction(kernelSymbol);
    entry.setName(STREAMOCL_ENTRY_SYMBOL);
    guardDivisions(entry);
    Machine processor;
    processor.llvm = machine.get();
    processor.fusedMultiplyAdd = true;
    pinArithmetic(entry, processor);
    Optimiser(*machine).simplify(entry);

    raw_svector_ostream stream(object);
    legacy::PassManager passes;
    if (machine->addPassesToEmitFile(passes, stream, nullptr, CodeGenFileType::ObjectFile))
        return refuse(error, "LLVM cannot emit object code");
    passes.run(*module);
    return true;
}

bool compileBody(const std::string &wrapped, const socl_target &target,
                 SmallVectorImpl<char> &object, GError **error)
{
    g_autoptr(GString) log = g_string_new(nullptr);
    Storage storage;
    const Options options;
    const auto compiled = compileProgram({target, wrapped.c_str(), options, {}},
                                         SOCL_MODULE_EXECUTABLE, storage, log);
    if (!compiled)
        return refuse(error, Twine("its body does not compile:\n") + log->str);
    const auto &[bitcode, kernels] = compiled->first;
    if (kernels.size() != 1)
        return refuse(error, "its body must not define a kernel");
    const auto canonical = canonicalise(target, bitcode, kernels[0], 0, storage, error);
    return canonical && generate({target, canonical->second, canonical->first}, object, error);
}

} // namespace

std::optional<CompiledOperation>
compileOperation(const socl_target &target, const streamocl_operation &operation, GError **error)
{
    Prototype prototype;
    SmallVector<char, 0> object;
    if (!findPrototype(operation, target, prototype, error) ||
        !compileBody(wrap(operation, prototype), target, object, error))
        return std::nullopt;
    return CompiledOperation{{object.data(), object.size()}, offer(operation, prototype)};
}

} // namespace socl
