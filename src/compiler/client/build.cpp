// Building, compiling and linking, behind the disk cache.
#include "compiler/client/build.hpp"

#include "compiler/client/ask.hpp"
#include "compiler/client/cache_entry.hpp"
#include "compiler/client/module.hpp"
#include "compiler/client/record.hpp"
#include "compiler/frontend/limits.hpp"
#include "compiler/spirv.h"
#include "compiler/spirv/services.hpp"
#include "compiler/target.hpp"
#include "text/embedded.h"
#include "util/error.h"
#include "util/settings.h"

namespace socl {
namespace {

// A cache entry. It counts only while the files that were looked for are unchanged, or still
// absent.
struct Build {
    Program program;
    Dependencies dependencies;
    std::string log;
};

SOCL_ARCHIVE_MEMBERS(Build, program, dependencies, log)

// Asks the compiler, which appends to the log.
using Builder = llvm::function_ref<std::optional<std::pair<Program, Dependencies>>(const Reply &)>;

std::optional<Options> parseLogged(const char *text, Stage stage, GString *log, GError **error)
{
    GError *reason = nullptr;
    std::optional<Options> options = parseOptions(text, stage, &reason);
    if (!options) {
        g_string_append_printf(log, "error: %s\n", reason->message);
        g_propagate_error(error, reason);
    }
    return options;
}

void addDebugOptions(Options &options)
{
    options.recorded.emplace_back(recorded::debug);
    options.recorded.emplace_back(recorded::optDisable);
}

socl_module *takeModule(const socl_target &target, socl_module_kind kind, Build build,
                        Storage storage)
{
    socl_module *module = makeModule(target, kind, std::move(build.program), std::move(storage));
    module->dependencies = std::move(build.dependencies);
    return module;
}

// Null on failure, which `log` explains.
socl_module *loadOrBuild(const socl_target &target, socl_module_kind kind, const CacheEntry &entry,
                         Builder builder, GString *log)
{
    Storage storage;
    std::optional<Build> build = entry.load<Build>(storage);
    if (build && build->dependencies.areUnchanged()) {
        g_string_append(log, build->log.c_str());
        return takeModule(target, kind, std::move(*build), std::move(storage));
    }

    g_autoptr(GError) failure = nullptr;
    auto made = builder({storage, &failure, log});
    if (failure && failure->code != SOCL_ERROR_COMPILE)
        g_string_append_printf(log, "error: %s\n", failure->message);
    if (!made)
        return nullptr;
    build = {std::move(made->first), std::move(made->second), log->str};
    if (build->dependencies.areUnchanged()) // else a file was edited during the compilation
        entry.store(*build);
    return takeModule(target, kind, std::move(*build), std::move(storage));
}

// Clang's own messages take their functions and types for misspelt names.
void explainAbsentFeatures(GString *log)
{
    constexpr std::pair<const char *, const char *> features[] = {
        {"pipes", "error: .*'\\w*(\\bpipe|_pipe\\w*|reserve_id_t)\\b"},
        {"device-side enqueue",
         "error: .*'_*(enqueue_kernel|enqueue_marker|get_default_queue|queue_t|ndrange_)"},
    };
    for (const auto &[name, symptom] : features)
        if (g_regex_match_simple(symptom, log->str, G_REGEX_RAW, G_REGEX_MATCH_DEFAULT))
            g_string_append_printf(log, "note: this device does not support %s\n", name);
}

std::optional<std::pair<Program, Dependencies>> withoutDependencies(std::optional<Program> program)
{
    return program ? std::optional(std::pair(std::move(*program), Dependencies{})) : std::nullopt;
}

// Ends a compilation. `module` is null if it failed.
socl_module *conclude(socl_module *module, const GString &messages, GString *log, GError **error)
{
    g_string_append(log, messages.str);
    if (!module)
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_COMPILE, "the program does not compile:\n%s",
                    messages.str);
    return module;
}

// Neither white space at the end of the text counts, nor that in `-D NAME`.
CacheEntry embeddedEntry(const socl_target &target, llvm::StringRef text, Options options)
{
    std::vector<std::string> words;
    bool isValue = false;
    for (const std::string &word : options.clangArguments) {
        (isValue ? words.back() : words.emplace_back()) += word;
        isValue = !isValue && (word == "-D" || word == "-U" || word == "-I");
    }
    options.clangArguments = std::move(words);
    return {"program", {describeTarget(target), text.rtrim(), encode(options)}};
}

std::string embeddedText(const char *kind, const char *name)
{
    const socl_embedded_item *item = socl_embedded_find(kind, name);
    return item ? std::string(static_cast<const char *>(item->data), item->size) : "";
}

std::string explainNotEmbedded(const socl_target &target, const char *optionText,
                               socl_module_kind kind)
{
    if (kind != SOCL_MODULE_EXECUTABLE)
        return "this executable has no compiler, and only clBuildProgram finds embedded programs";
    const std::string choice = "--device " + embeddedText(SOCL_ITEM_SETTING, "devices") +
                               " --processor " + embeddedText(SOCL_ITEM_SETTING, "cpu.isa");
    if (describeTarget(target) != embeddedText(SOCL_ITEM_TARGET, ""))
        return "this executable has no compiler, and its programs were embedded with " + choice +
               ". A setting has chosen another device, machine or processor";
    const std::string command = "    streamocl compile --embed " + choice;
    g_autofree char *quoted = g_shell_quote(optionText ? optionText : "");
    return "this executable has no compiler, and no embedded program with this text and these "
           "options. Add it with\n" +
           command + " FILE.cl --options " + quoted +
           " -o FILE.o\n"
           "or run the program on an installed StreamOCL with STREAMOCL_RECORD=RECORD, and use\n" +
           command + " --record RECORD -o FILE.o";
}

socl_module *findEmbedded(const socl_target &target, const char *text, const char *optionText,
                          const Options &options, socl_module_kind kind, GString *log,
                          GError **error)
{
    Storage storage;
    std::optional<Build> build = embeddedEntry(target, text, options).load<Build>(storage);
    if (build && kind == SOCL_MODULE_EXECUTABLE) {
        g_string_append(log, build->log.c_str());
        return takeModule(target, kind, std::move(*build), std::move(storage));
    }
    g_set_error_literal(error, SOCL_ERROR, SOCL_ERROR_NOT_EMBEDDED,
                        explainNotEmbedded(target, optionText, kind).c_str());
    return nullptr;
}

socl_module *compileParsed(const socl_target &target, const char *text, const Options &options,
                           llvm::ArrayRef<socl_header> headers, socl_module_kind kind, GString *log,
                           GError **error)
{
    g_autoptr(GString) messages = g_string_new(nullptr);
    socl_module *module = nullptr;
    if (strlen(text) > maxSourceBytes) {
        g_string_printf(messages, "error: the program is too large: it has more than %zu bytes\n",
                        maxSourceBytes);
    } else {
        const CacheEntry entry("module",
                               {describeTarget(target), text, encode(kind, options, headers)});
        auto compile = [&](const Reply &reply) {
            return ask(compileService, reply, target, kind, text, options, headers);
        };
        module = loadOrBuild(target, kind, entry, compile, messages);
    }
    if (!module)
        explainAbsentFeatures(messages);
    return conclude(module, *messages, log, error);
}

socl_module *compileSource(const socl_target &target, const char *text, const char *optionText,
                           llvm::ArrayRef<socl_header> headers, socl_module_kind kind, GString *log,
                           GError **error)
{
    std::optional<Options> options = parseLogged(optionText, Stage::Compile, log, error);
    if (!options)
        return nullptr;
    if (socl_is_embedded())
        return findEmbedded(target, text, optionText, *options, kind, log, error);
    if (socl_settings_get()->debug)
        addDebugOptions(*options);
    // Clang is told 3.0, which is the device's version only without SPIR-V.
    if (socl_spirv_translator())
        options->clangArguments.insert(options->clangArguments.begin(),
                                       {"-U__OPENCL_VERSION__", "-D__OPENCL_VERSION__=310"});
    return compileParsed(target, text, *options, headers, kind, log, error);
}

} // namespace

std::optional<std::string> programItem(const socl_target &target, const char *text,
                                       const char *optionText, GError **error)
{
    const std::optional<Options> options = parseOptions(optionText, Stage::Compile, error);
    return options ? std::optional(embeddedEntry(target, text, *options).itemName()) : std::nullopt;
}

socl_module *buildToEmbed(const socl_target &target, const char *text, const char *optionText,
                          const char *includes, std::string &item, GString *log, GError **error)
{
    const std::string all = std::string(optionText) + " " + includes;
    const std::optional<Options> options = parseOptions(all.c_str(), Stage::Compile, error);
    const size_t logStart = log->len;
    socl_module *module =
        options ? compileParsed(target, text, *options, {}, SOCL_MODULE_EXECUTABLE, log, error)
                : nullptr;
    if (module)
        item = encode(Build{{module->bitcode().str(), module->kernels}, {}, log->str + logStart});
    return module;
}

socl_module *adoptBitcode(const socl_target &target, socl_module_kind kind, llvm::StringRef bitcode,
                          const char *optionText, GString *log, GError **error)
{
    const std::optional<Options> given = parseLogged(optionText, Stage::Compile, log, error);
    if (!given)
        return nullptr;
    Options options; // the others are about source
    options.recorded = given->recorded;
    options.recorded.emplace_back(recorded::nonUniformLanguage);
    const CacheEntry entry("adopt", {describeTarget(target), bitcode, encode(kind, options)});
    auto adopt = [&](const Reply &reply) {
        return withoutDependencies(ask(adoptService, reply, target, kind, bitcode, options));
    };
    g_autoptr(GString) messages = g_string_new(nullptr);
    socl_module *module = loadOrBuild(target, kind, entry, adopt, messages);
    return conclude(module, *messages, log, error);
}

} // namespace socl

socl_module *socl_build(const socl_target *target, const char *source, const char *options,
                        GString *log, GError **error)
{
    socl_module *module =
        socl::compileSource(*target, source, options, {}, SOCL_MODULE_EXECUTABLE, log, error);
    if (module)
        socl::recordProgram(*module, source, options);
    return module;
}

socl_module *socl_compile(const socl_target *target, const char *source, const char *options,
                          const socl_header *headers, size_t header_count, GString *log,
                          GError **error)
{
    return socl::compileSource(*target, source, options, {headers, header_count},
                               SOCL_MODULE_OBJECT, log, error);
}

socl_module *socl_link(const socl_target *target, socl_module *const *inputs, size_t input_count,
                       const char *options, GString *log, GError **error)
{
    using namespace socl;
    const auto parsed = parseLogged(options, Stage::Link, log, error);
    if (!parsed)
        return nullptr;
    const auto kind = parsed->createLibrary ? SOCL_MODULE_LIBRARY : SOCL_MODULE_EXECUTABLE;
    std::vector<llvm::StringRef> digests;
    std::vector<llvm::StringRef> bitcodes;
    for (const socl_module *input : llvm::ArrayRef(inputs, input_count)) {
        digests.push_back(input->digest());
        bitcodes.push_back(input->bitcode());
    }
    const CacheEntry entry("link", {describeTarget(*target), encode(kind, digests)});
    auto link = [&](const Reply &reply) {
        return withoutDependencies(ask(linkService, reply, *target, kind, bitcodes));
    };
    g_autoptr(GString) messages = g_string_new(nullptr);
    socl_module *module = loadOrBuild(*target, kind, entry, link, messages);
    g_string_append(log, messages->str);
    if (!module)
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_LINK, "the program does not link:\n%s",
                    messages->str);
    return module;
}

gboolean socl_check_build_options(const char *options, GError **error)
{
    return socl::parseOptions(options, socl::Stage::Compile, error).has_value();
}
