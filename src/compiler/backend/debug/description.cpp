// gdb puts the breakpoint for a line in only one place of each scope. So no scope may hold two
// copies of the kernel's code, and there are two ways to see to that:
//
//     unoptimised   The code exists once. The entry point itself is described as the kernel, and
//                   its loops have no lines, so stepping goes from one work-item to the next.
//     optimised     Each copy is described as a call of the kernel that has been inlined.
#include "compiler/backend/debug/description.hpp"

#include "compiler/backend/debug/resume.hpp"
#include "compiler/frontend/clang.hpp"
#include "compiler/frontend/debug.hpp"
#include "compiler/frontend/options.hpp"
#include "compiler/protocol/services.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/DIBuilder.h>
#include <llvm/IR/DebugInfo.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/Path.h>

using namespace llvm;

namespace socl {
namespace {

// In this version the folder of the sources stands in the object only once.
constexpr uint32_t dwarfVersion = 4;
constexpr size_t digestLength = 12;

enum FileOperand : uint8_t { FileName, FileFolder };

SetVector<DIFile *> filesOf(const DebugInfoFinder &finder)
{
    SetVector<DIFile *> files;
    auto add = [&](auto scopes) {
        for (const DIScope *scope : scopes)
            if (scope->getFile())
                files.insert(scope->getFile());
    };
    add(finder.compile_units());
    add(finder.subprograms());
    add(finder.scopes());
    add(finder.types());
    return files;
}

// The program, and the headers that came with it, exist only in memory. Any other name, from
// #include or #line, leads to the user's own file.
bool needsCopy(const DIFile &file)
{
    const StringRef name = file.getFilename();
    return file.getSource() && (name == programName || name.starts_with(headerFolder));
}

// Every program is called program.cl, so each copy gets a folder named after its text.
std::map<std::string, std::string> takeSources(Module &module, const DebugInfoFinder &finder)
{
    auto set = [&](DIFile &file, FileOperand operand, StringRef text) {
        file.replaceOperandWith(operand, MDString::get(module.getContext(), text));
    };
    std::map<std::string, std::string> sources;
    for (DIFile *file : filesOf(finder)) {
        if (!needsCopy(*file))
            continue;
        const std::string text = file->getSource().value_or("").str();
        g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text.data(),
                                                                static_cast<gssize>(text.size()));
        const std::string name = std::string(digest, digestLength) + "/" +
                                 sys::path::filename(file->getFilename()).str();
        sources[name] = text;
        set(*file, FileName, name);
        set(*file, FileFolder, "");
    }
    for (const DICompileUnit *unit : module.debug_compile_units())
        if (sources.count(unit->getFilename().str()) != 0)
            set(*unit->getFile(), FileFolder, blankSourceFolder());
    return sources;
}

} // namespace

Description::Description(Module &module, const socl_kernel_ir &ir, const socl_variant &variant)
{
    const Function &canonical = *module.getFunction(kernelSymbol);
    if (!canonical.hasFnAttribute(recorded::debug)) {
        StripDebugInfo(module);
        return;
    }
    kernel = canonical.getSubprogram();
    DebugInfoFinder finder;
    finder.processModule(module);
    // gdb would prefer these to the plain names, and cannot demangle address spaces.
    for (DISubprogram *function : finder.subprograms())
        function->replaceLinkageName(nullptr);
    module.setModuleFlag(Module::Max, "Dwarf Version", dwarfVersion);
    sources = takeSources(module, finder);
    if (!ir.canonical.optimise && ir.canonical.traits.sub_group_size == 0 &&
        (variant.flags & SOCL_VARIANT_QUICK) != 0)
        variables.emplace();
    else
        forgetVariables(module);
}

void Description::prepareItem(Function &item, const Compilation &compilation)
{
    if (!variables)
        return;
    variables->collect(item);
    variables->publish(makeResumable(item), compilation);
}

void Description::prepareBodies(Module &module) const
{
    for (Function &body : module)
        if (kernel && !variables && !body.isDeclaration())
            body.setSubprogram(kernel);
}

void Description::finish(Function &entry)
{
    if (!variables)
        return;
    entry.setSubprogram(kernel);
    variables->declare(entry);
}

void describeCall(CallInst &call)
{
    const DISubprogram *kernel = call.getCalledFunction()->getSubprogram();
    if (!kernel)
        return;
    Function &entry = *call.getFunction();
    if (!entry.getSubprogram()) {
        DIBuilder builder(*entry.getParent(), false, kernel->getUnit());
        entry.setSubprogram(builder.createFunction(
            kernel->getFile(), entry.getName(), "", kernel->getFile(), kernel->getLine(),
            builder.createSubroutineType(builder.getOrCreateTypeArray({})), kernel->getLine(),
            DINode::FlagArtificial, DISubprogram::SPFlagDefinition));
    }
    call.setDebugLoc(
        DILocation::get(entry.getContext(), kernel->getLine(), 0, entry.getSubprogram()));
}

} // namespace socl
