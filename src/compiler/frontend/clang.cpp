#include "compiler/frontend/clang.hpp"

#include "compiler/abandon.hpp"
#include "compiler/builtins/builtins.hpp"
#include "compiler/builtins/embedded.hpp"
#include "compiler/compatibility.hpp"
#include "compiler/frontend/limits.hpp"
#include "compiler/host.hpp"

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/GlobalDecl.h>
#include <clang/CodeGen/ModuleBuilder.h>
#include <clang/Frontend/CompilerInstance.h>
#include <clang/Frontend/FrontendAction.h>
#include <clang/Frontend/MultiplexConsumer.h>
#include <clang/Frontend/TextDiagnosticPrinter.h>
#include <clang/Lex/Preprocessor.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/IR/Module.h>
#include <llvm/Support/FormatVariadic.h>
#include <llvm/Support/VirtualFileSystem.h>

namespace socl {
namespace {

using llvm::StringRef;
namespace vfs = llvm::vfs;

constexpr const char *fullHeaderName = "opencl-c.h";
constexpr const char *featuresHeaderName = "features.h";
constexpr const char *versionHeaderName = "version.h";
constexpr const char *operationsHeaderName = "operations.h";
constexpr const char *systemFolder = "/<streamocl>"; // exists only in memory

// Words are separated by spaces.
constexpr llvm::StringLiteral fixedArguments =
    "-x cl -D__OPENCL_VERSION__=300 -U__NVPTX__ -U__PTX__ -U__CUDA_ARCH__ "
    "-nostdsysteminc -nobuiltininc -fno-builtin -fno-threadsafe-statics "
    "-fno-c++-static-destructors "
    "-cl-kernel-arg-info -cl-uniform-work-group-size -ffp-contract=on "
    "-fbracket-depth 2048 -ferror-limit 50 "
    // No pass is run; this level only asks for alias tags and the bodies of inline functions.
    "-O2 -disable-lifetime-markers -discard-value-names -no-enable-noundef-analysis "
    "-debug-info-kind=line-tables-only -fdebug-compilation-dir=. "
    // The target is only a stand-in, so its rules for kernels do not apply.
    "-Wno-cuda-compat "
    // Programs written for older compilers rely on these being only warnings.
    "-Wno-error=int-conversion -Wno-error=implicit-int -Wno-error=incompatible-pointer-types";

// How the builtins are declared. On demand is thirty times as fast, but a program's own function
// then hides all the builtins of its name.
enum class Declarations { OnDemand, FullHeader };

// The disk as the host sees it, noting each file that Clang looks for.
class RecordingFileSystem : public vfs::ProxyFileSystem {
public:
    explicit RecordingFileSystem(Dependencies &out)
        : ProxyFileSystem(vfs::createPhysicalFileSystem().release()), dependencies(out)
    {
    }

    llvm::ErrorOr<vfs::Status> status(const llvm::Twine &path) override
    {
        record(path.str());
        const auto file = ProxyFileSystem::status(pathInHost(path.str()));
        return file ? vfs::Status::copyWithNewName(*file, path) : file;
    }

    llvm::ErrorOr<std::unique_ptr<vfs::File>> openFileForRead(const llvm::Twine &path) override
    {
        refuseUnlessText(path);
        record(path.str());
        return vfs::File::getWithPath(ProxyFileSystem::openFileForRead(pathInHost(path.str())),
                                      path);
    }

    // LLVM's overlay takes the result unchecked, but the folder may have been removed.
    llvm::ErrorOr<std::string> getCurrentWorkingDirectory() const override
    {
        const auto folder = ProxyFileSystem::getCurrentWorkingDirectory();
        return folder ? *folder : "/<removed>";
    }

private:
    // A pipe or a device may block, or never end.
    void refuseUnlessText(const llvm::Twine &path)
    {
        const llvm::ErrorOr<vfs::Status> file = ProxyFileSystem::status(pathInHost(path.str()));
        if (file && !file->isDirectory() && !file->isRegularFile())
            abandon("cannot include '%s': it is not a regular file", path.str().c_str());
        if (file && file->getSize() > maxSourceBytes)
            abandon("cannot include '%s': it has more than %zu bytes", path.str().c_str(),
                    maxSourceBytes);
    }

    void record(const std::string &path)
    {
        if (!StringRef(path).starts_with("/<") && !dependencies.files.count(path))
            dependencies.files[path] = fingerprintFile(pathInHost(path).c_str());
    }

    Dependencies &dependencies;
};

// Writes to a GString, which is still there if the compiler crashes over the errors in it.
class LogStream : public llvm::raw_ostream {
public:
    explicit LogStream(GString *text) : raw_ostream(true), log(text) {}

    bool isFull() const { return log->len >= maxLogBytes; }

private:
    void write_impl(const char *bytes, size_t size) override
    {
        if (isFull())
            return;
        const size_t start = log->len - std::min(log->len, strlen(systemFolder));
        g_string_append_len(log, bytes,
                            static_cast<gssize>(std::min(size, maxLogBytes - log->len)));
        if (isFull())
            g_string_append(log, "\nnote: the rest of the log is left out\n");
        for (const char *folder : {systemFolder, headerFolder})
            hide(folder, start);
    }

    void hide(StringRef folder, size_t at)
    {
        while ((at = StringRef(log->str, log->len).find(folder.str() + "/", at)) != StringRef::npos)
            g_string_erase(log, static_cast<gssize>(at), static_cast<gssize>(folder.size()) + 1);
    }

    uint64_t current_pos() const override { return log->len; }

    GString *log;
};

// Does not spend time on what the log has no room for.
class LogPrinter : public clang::TextDiagnosticPrinter {
public:
    LogPrinter(LogStream &stream, clang::DiagnosticOptions &options)
        : TextDiagnosticPrinter(stream, compatible::argument(options)), log(stream), style(options)
    {
    }

    void HandleDiagnostic(clang::DiagnosticsEngine::Level level,
                          const clang::Diagnostic &diagnostic) override
    {
        if (log.isFull()) { // NOLINTNEXTLINE(bugprone-parent-virtual-call): it only counts
            DiagnosticConsumer::HandleDiagnostic(level, diagnostic);
            return;
        }
        style.ShowCarets = !isOnLongLine(diagnostic);
        TextDiagnosticPrinter::HandleDiagnostic(level, diagnostic);
        style.ShowCarets = true;
    }

private:
    // Clang quotes no line that is longer than this, but would look for its end each time.
    static constexpr size_t maxQuotedBytes = 4096;

    static bool isOnLongLine(const clang::Diagnostic &diagnostic)
    {
        const clang::SourceLocation place = diagnostic.getLocation();
        if (place.isInvalid())
            return false;
        const clang::SourceManager &sources = diagnostic.getSourceManager();
        const auto isLong = [&](clang::SourceLocation inFile) {
            const auto [file, offset] = sources.getDecomposedLoc(inFile);
            const StringRef text = sources.getBufferData(file);
            const StringRef before = text.take_front(offset).take_back(maxQuotedBytes);
            const StringRef after = text.substr(offset, maxQuotedBytes + 1);
            const size_t start = before.find_last_of("\r\n") + 1; // 0 if there is none
            const size_t end = std::min(after.find_first_of("\r\n"), after.size());
            return before.size() - start + end >= maxQuotedBytes;
        };
        return isLong(sources.getFileLoc(place)) || isLong(sources.getSpellingLoc(place));
    }

    const LogStream &log;
    clang::DiagnosticOptions &style;
};

// Clang finds a column from its table of lines only if another line follows. In a file's last line,
// which may be all of a generated program, it searches backwards for each expression.
class LastLineCloser : public clang::PPCallbacks {
public:
    explicit LastLineCloser(const clang::SourceManager &manager) : sources(manager) {}

    void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                          clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/,
                          clang::SourceLocation /*place*/) override
    {
        const StringRef text = sources.getBufferData(file);
        const auto &contents = sources.getSLocEntry(file).getFile().getContentCache();
        if (reason == LexedFileChangeReason::EnterFile && !text.ends_with("\n") &&
            !contents.SourceLineCache)
            contents.SourceLineCache =
                clang::SrcMgr::LineOffsetMapping::get({text.str() + '\n', ""}, tables);
    }

private:
    const clang::SourceManager &sources;
    llvm::BumpPtrAllocator tables;
};

bool isProgramsOwn(const clang::Decl &declaration)
{
    const clang::SourceManager &sources = declaration.getASTContext().getSourceManager();
    return !declaration.isImplicit() &&
           !sources.getFilename(sources.getExpansionLoc(declaration.getLocation()))
                .ends_with(fullHeaderName);
}

bool isNamesakeOfBuiltin(const clang::Decl &declaration)
{
    const auto *function = llvm::dyn_cast<clang::FunctionDecl>(&declaration);
    return function && function->getIdentifier() && isProgramsOwn(*function) &&
           namesBuiltin(function->getName());
}

void answer(const Inquiry &inquiry, const clang::ASTContext &ast)
{
    llvm::SmallVector<const clang::FunctionDecl *> found;
    for (const clang::Decl *declaration : ast.getTranslationUnitDecl()->decls()) {
        const auto *function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
        if (function && function->doesThisDeclarationHaveABody() &&
            function->getNameAsString() == inquiry.name)
            found.push_back(function);
    }
    inquiry.types.clear();
    if (found.size() != 1)
        return;
    auto add = [&](clang::QualType type) {
        inquiry.types.push_back(type.getCanonicalType().getUnqualifiedType().getAsString());
    };
    add(found[0]->getReturnType());
    for (const clang::ParmVarDecl *parameter : found[0]->parameters())
        add(parameter->getType());
}

// In C, a function that is only `inline` may be left to a definition in another unit, and Clang
// leaves it if it is `noinline` or unused. Programs expect their own to serve, as a kernel too.
// This goes before the generator, which emits such functions at the end of the unit.
class InlineKeeper : public clang::ASTConsumer {
public:
    explicit InlineKeeper(clang::CodeGenerator &output) : generator(output) {}

    void HandleTranslationUnit(clang::ASTContext &ast) override
    {
        if (ast.getDiagnostics().hasErrorOccurred())
            return;
        for (clang::Decl *declaration : ast.getTranslationUnitDecl()->decls()) {
            auto *function = llvm::dyn_cast<clang::FunctionDecl>(declaration);
            if (!function || !isInlineDefinition(*function))
                continue;
            function->addAttr(clang::WeakAttr::CreateImplicit(ast)); // which is never left out
            if (function->hasAttr<compatible::KernelAttr>())
                generator.GetAddrOfGlobal(clang::GlobalDecl(function), false);
        }
    }

    static bool isInlineDefinition(const clang::FunctionDecl &function)
    {
        return function.doesThisDeclarationHaveABody() &&
               function.getASTContext().GetGVALinkageForFunction(&function) ==
                   clang::GVA_AvailableExternally;
    }

private:
    clang::CodeGenerator &generator;
};

// From version 21 on, Clang puts a kernel's body in a second function, which is the one that other
// code calls. Both have the kernel's parameters and metadata, so that one takes the place of both.
// Program binaries then link with each other whichever version wrote them.
//
//     k(p) { __clang_ocl_kern_imp_k(p); }  __clang_ocl_kern_imp_k(p) { body }   ->   k(p) { body }
void rejoinKernels(clang::CodeGenerator &generator)
{
    llvm::Module &ir = *generator.GetModule();
    llvm::SmallVector<std::pair<llvm::Function *, StringRef>> bodies;
    for (llvm::Function &function : ir) {
        const auto *source = llvm::dyn_cast_or_null<clang::FunctionDecl>(
            generator.GetDeclForMangledName(function.getName()));
        if (!source || !source->hasAttr<compatible::KernelAttr>())
            continue;
        const StringRef name = generator.GetMangledName(clang::GlobalDecl(source));
        if (name != function.getName())
            bodies.emplace_back(&function, name);
    }
    for (const auto &[body, name] : bodies) {
        if (llvm::Function *wrapper = ir.getFunction(name)) {
            wrapper->replaceAllUsesWith(body);
            wrapper->eraseFromParent();
        }
        body->setName(name);
    }
}

// Generates IR and runs no pass on it.
class GenerateAction : public clang::ASTFrontendAction {
public:
    GenerateAction(llvm::LLVMContext &llvmContext, const Inquiry *question)
        : context(llvmContext), inquiry(question)
    {
    }

    std::unique_ptr<llvm::Module> module;
    bool hidesBuiltin = false;     // the program has a function with a builtin's name
    bool overloadsBuiltin = false; // and means it to stand beside the builtin

protected:
    std::unique_ptr<clang::ASTConsumer> CreateASTConsumer(clang::CompilerInstance &compiler,
                                                          StringRef file) override
    {
        restrain(compiler);
        compiler.getPreprocessor().addPPCallbacks(
            std::make_unique<LastLineCloser>(compiler.getSourceManager()));
        std::unique_ptr<clang::CodeGenerator> owned(clang::CreateLLVMCodeGen(
            compiler.getDiagnostics(), file, &compiler.getVirtualFileSystem(),
            compiler.getHeaderSearchOpts(), compiler.getPreprocessorOpts(),
            compiler.getCodeGenOpts(), context));
        generator = owned.get();
        std::vector<std::unique_ptr<clang::ASTConsumer>> consumers;
        consumers.push_back(std::make_unique<InlineKeeper>(*generator));
        consumers.push_back(std::move(owned));
        return std::make_unique<clang::MultiplexConsumer>(std::move(consumers));
    }

    void EndSourceFileAction() override
    {
        const clang::ASTContext &ast = getCompilerInstance().getASTContext();
        for (const clang::Decl *declaration : ast.getTranslationUnitDecl()->decls())
            if (isNamesakeOfBuiltin(*declaration)) {
                hidesBuiltin = true;
                overloadsBuiltin |= declaration->hasAttr<clang::OverloadableAttr>();
            }
        if (inquiry)
            answer(*inquiry, ast);
        if (!generator || !generator->GetModule())
            return;
        for (llvm::Function &function : *generator->GetModule())
            if (function.isDeclaration() && isDeclaredByClang(function))
                function.addFnAttr(builtinAttribute);
            else if (function.hasWeakAnyLinkage() && isInline(function))
                function.setLinkage(llvm::GlobalValue::AvailableExternallyLinkage);
        rejoinKernels(*generator);
        module = std::unique_ptr<llvm::Module>(generator->ReleaseModule());
    }

private:
    // A program may declare a function with a builtin's name and any types that it likes.
    bool isDeclaredByClang(const llvm::Function &function) const
    {
        const clang::Decl *declaration = generator->GetDeclForMangledName(function.getName());
        return !declaration || !isProgramsOwn(*declaration->getCanonicalDecl());
    }

    bool isInline(const llvm::Function &function) const
    {
        const auto *definition = llvm::dyn_cast_or_null<clang::FunctionDecl>(
            generator->GetDeclForMangledName(function.getName()));
        return definition && InlineKeeper::isInlineDefinition(*definition);
    }

    llvm::LLVMContext &context;
    const Inquiry *inquiry;
    clang::CodeGenerator *generator = nullptr;
};

using Lister = void (*)(const socl_target *, GArray *);

std::vector<std::string> namesOf(const socl_target &target, Lister list)
{
    g_autoptr(GArray) features = g_array_new(FALSE, FALSE, sizeof(socl_feature));
    list(&target, features);
    std::vector<std::string> names;
    names.reserve(features->len);
    for (guint i = 0; i < features->len; i++)
        names.emplace_back(g_array_index(features, socl_feature, i).name);
    return names;
}

// Clang defines the macros of only some of the features that it is given.
std::string defineFeatures(const socl_target &target)
{
    auto define = [&](Lister list) {
        std::string text;
        for (const std::string &name : namesOf(target, list))
            text += llvm::formatv("#ifndef {0}\n#define {0} 1\n#endif\n", name);
        return text;
    };
    return define(socl_target_extensions) +
           "#if __OPENCL_C_VERSION__ >= 200 || defined(__OPENCL_CPP_VERSION__)\n" +
           define(socl_target_c_features) + "#endif\n";
}

// OpenCL C 3.1 is 3.0 with some extensions that every target has. Clang's headers know only 3.0.
constexpr llvm::StringLiteral laterVersion = "#pragma clang system_header\n"
                                             "#undef __OPENCL_C_VERSION__\n"
                                             "#define __OPENCL_C_VERSION__ 310\n";

std::vector<std::string> commandLine(const Source &source, Declarations declarations)
{
    const std::string folder = std::string(systemFolder) + "/";
    std::vector<std::string> arguments = {
        "-triple", source.target.pointer_bits == 32 ? "nvptx--" : "nvptx64--",
        "-fdebug-prefix-map=" + folder + "=", "-fmacro-prefix-map=" + folder + "="};
    for (const StringRef word : llvm::split(fixedArguments, ' '))
        arguments.push_back(word.str());
    // Strict DWARF 4 calls the language C. In its mode for OpenCL C, gdb 13 inverts `a && b`.
    if (llvm::is_contained(source.options.recorded, recorded::debug))
        arguments.insert(arguments.end(),
                         {"-debug-info-kind=standalone", "-dwarf-version=4", "-gstrict-dwarf",
                          "-gembed-source", "-main-file-name", programName});
    const std::string &language = source.options.language;
    arguments.push_back("-cl-std=" + (language == "CL3.1" ? "CL3.0" : language));
    // Or else a function of a private pointer and its overload for a generic one share a name.
    if (StringRef(language).starts_with("CLC++"))
        arguments.emplace_back("-faddress-space-map-mangling=no");
    arguments.push_back("-include" + folder + featuresHeaderName);
    arguments.push_back("-include" + folder + "prelude.h");
    arguments.push_back(declarations == Declarations::OnDemand
                            ? "-fdeclare-opencl-builtins"
                            : "-include" + folder + fullHeaderName);
    if (language == "CL3.1")
        arguments.push_back("-include" + folder + versionHeaderName);
    if (source.target.operations)
        arguments.push_back("-include" + folder + operationsHeaderName);

    std::string enabled = "-cl-ext=-all";
    for (const Lister list : {socl_target_extensions, socl_target_c_features})
        for (const std::string &name : namesOf(source.target, list))
            enabled += ",+" + name;
    arguments.push_back(enabled);
    if (source.target.capabilities & STREAMOCL_TARGET_IMAGES)
        arguments.emplace_back("-D__IMAGE_SUPPORT__=1");

    if (!source.headers.empty())
        arguments.push_back(std::string("-I") + headerFolder);
    llvm::append_range(arguments, source.options.clangArguments);
    arguments.insert(arguments.end(), {"-I.", folder + programName});
    return arguments;
}

llvm::IntrusiveRefCntPtr<vfs::FileSystem> fileSystem(const Source &source,
                                                     Dependencies &dependencies)
{
    auto memory = llvm::makeIntrusiveRefCnt<vfs::InMemoryFileSystem>();
    auto add = [&](const char *folder, StringRef name, StringRef text) {
        const std::string path = name.starts_with("/") ? name.str() : (folder + ("/" + name)).str();
        memory->addFile(path, 0, llvm::MemoryBuffer::getMemBuffer(text, name));
    };
    add(systemFolder, "opencl-c-base.h", embedded::baseHeader());
    add(systemFolder, fullHeaderName, embedded::fullHeader());
    add(systemFolder, "prelude.h", embedded::prelude());
    add(systemFolder, versionHeaderName, laterVersion);
    memory->addFile(llvm::Twine(systemFolder) + "/" + featuresHeaderName, 0,
                    llvm::MemoryBuffer::getMemBufferCopy(defineFeatures(source.target)));
    if (source.target.operations)
        add(systemFolder, operationsHeaderName, source.target.operations);
    add(systemFolder, programName, source.text);
    for (const socl_header &header : source.headers)
        add(headerFolder, header.name, header.text);

    auto overlay = llvm::makeIntrusiveRefCnt<vfs::OverlayFileSystem>(
        llvm::makeIntrusiveRefCnt<RecordingFileSystem>(dependencies));
    overlay->pushOverlay(memory);
    return overlay;
}

bool readsClock(const clang::SourceManager &sources)
{
    return std::any_of(sources.fileinfo_begin(), sources.fileinfo_end(), [](const auto &file) {
        const StringRef text = file.second->getBufferDataIfLoaded().value_or("");
        return text.contains("__DATE__") || text.contains("__TIME");
    });
}

bool execute(GenerateAction &action, const Source &source, Declarations declarations, GString *log,
             Dependencies &dependencies)
{
    const std::vector<std::string> arguments = commandLine(source, declarations);
    llvm::SmallVector<const char *> argv;
    for (const std::string &argument : arguments)
        argv.push_back(argument.c_str());

    LogStream stream(log);
    clang::CompilerInstance compiler;
    LogPrinter printer(stream, compiler.getDiagnosticOpts());
    clang::DiagnosticsEngine commandLineErrors(new clang::DiagnosticIDs,
                                               compatible::argument(compiler.getDiagnosticOpts()),
                                               &printer, false);
    if (!clang::CompilerInvocation::CreateFromArgs(compiler.getInvocation(), argv,
                                                   commandLineErrors))
        return false;
    compatible::connect(compiler, fileSystem(source, dependencies), printer);
    compiler.setVerboseOutputStream(stream);

    const bool succeeded = compiler.ExecuteAction(action);
    dependencies.readsClock =
        compiler.hasSourceManager() && readsClock(compiler.getSourceManager());
    return succeeded;
}

} // namespace

std::unique_ptr<llvm::Module> runClang(const Source &source, llvm::LLVMContext &context,
                                       GString *log, Dependencies &dependencies)
{
    GenerateAction action(context, source.inquiry);
    bool succeeded = execute(action, source, Declarations::OnDemand, log, dependencies);
    if (succeeded ? action.overloadsBuiltin : action.hidesBuiltin) {
        g_string_truncate(log, 0);
        succeeded = execute(action, source, Declarations::FullHeader, log, dependencies);
    }
    return succeeded ? std::move(action.module) : nullptr;
}

} // namespace socl
