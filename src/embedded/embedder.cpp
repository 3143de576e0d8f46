#include "embedded/embedder.h"

#include "analysis/service.hpp"
#include "compiler/client/ask.hpp"
#include "compiler/client/build.hpp"
#include "compiler/client/cache_entry.hpp"
#include "compiler/client/kernel.hpp"
#include "compiler/client/module.hpp"
#include "compiler/client/record.hpp"
#include "compiler/operations.h"
#include "compiler/target.hpp"
#include "text/embedded.h"
#include "util/error.h"

#include <llvm/Support/Path.h>
#include <llvm/Support/SaveAndRestore.h>

#include <set>

using namespace socl;

namespace {

constexpr uint32_t narrow = SOCL_VARIANT_NARROW_IDS | SOCL_VARIANT_NARROW_BUFFERS;

// A line, a small plane and a large one. Code that suits these suits most launches.
constexpr std::array<uint64_t, 2> usualSizes[] = {{1 << 24, 1}, {256, 256}, {4096, 4096}};

struct EmbeddedKernel {
    std::unique_ptr<socl_kernel_ir, decltype(&socl_kernel_ir_free)> ir;
    std::vector<socl_variant> variants{};
    bool hasSum = false;
};

// For each name that a compilation looked for, in whichever folder, digests of the files it found.
std::map<std::string, std::set<std::string>> headersOf(const Dependencies &dependencies)
{
    std::map<std::string, std::set<std::string>> headers;
    for (const auto &[path, fingerprint] : dependencies.files) {
        std::set<std::string> &digests = headers[llvm::sys::path::filename(path).str()];
        if (fingerprint != "absent" && fingerprint != "folder")
            digests.insert(fingerprint);
    }
    return headers;
}

std::string describeHeaders(const socl_module &module)
{
    std::string text;
    for (const auto &[name, digests] : headersOf(module.dependencies))
        for (const std::string &digest : digests)
            text += name + digest;
    return text;
}

// A program is found by its text and options, so nothing else would notice other headers. Another
// target may well include more of them, or fewer.
bool checkHeaders(const socl_module &module, const Dependencies &recorded, GError **error)
{
    const auto found = headersOf(module.dependencies);
    for (const auto &[name, digests] : headersOf(recorded))
        if (const auto now = found.find(name); now != found.end() && now->second != digests) {
            g_set_error(error, SOCL_ERROR, SOCL_ERROR_OPTIONS,
                        "the header %s is not as a recorded run found it. Name its folder with -I, "
                        "or remove the record and run the program again. Builds that differ only "
                        "in their headers cannot be embedded",
                        name.c_str());
            return false;
        }
    return true;
}

// The forms that socl_find_operands() may choose for a launch.
uint32_t possibleForms(const socl_kernel_ir &ir)
{
    const socl_kernel_traits &traits = ir.canonical.traits;
    const bool hasPointers =
        llvm::any_of(llvm::ArrayRef(ir.info.args, ir.info.arg_count), [](const socl_arg_info &arg) {
            return arg.kind == SOCL_ARG_GLOBAL || arg.kind == SOCL_ARG_CONSTANT;
        });
    const bool seesGroups =
        traits.uses_groups || needsWholeGroups(traits) || ir.info.required_local_size[0] != 0;
    return (hasPointers ? SOCL_FORM_OFFSETS : 0) |
           (seesGroups && ir.info.allows_non_uniform ? SOCL_FORM_PADDED : 0) |
           (traits.sub_group_size > 1 ? SOCL_FORM_FLATTENED : 0);
}

// What the specialiser would choose for a launch of this size, whatever its groups and values.
socl_variant usualVariant(const socl_kernel_ir &ir, socl_specialiser &specialiser,
                          const std::array<uint64_t, 2> &size, bool singleTrip)
{
    streamocl_range range = {};
    range.global_size[0] = size[0];
    range.global_size[1] = size[1];
    range.global_size[2] = 1;
    streamocl_device_info device = {};
    device.max_group_size = UINT32_MAX;
    socl_choose_local_size(&ir, &device, &range);
    socl_launch_traits launch = {};
    launch.single_trip = singleTrip ? TRUE : FALSE;
    launch.hot = TRUE;
    const std::string zeros(ir.info.argument_bytes, '\0');
    socl_variant chosen;
    socl_specialiser_choose(&specialiser, &range, zeros.data(), &launch, &chosen);

    socl_variant variant = {};
    variant.flags = chosen.flags;
    variant.axis = chosen.axis;
    if (ir.info.required_local_size[0] != 0)
        llvm::copy(chosen.local_size, variant.local_size);
    return variant;
}

} // namespace

struct socl_embedder {
public:
    socl_embedder(const socl_target &target, GString *log) : target(target), log(log) {}

    socl_module *addProgram(const char *source, const char *options, const char *includes,
                            bool mayRepeat, GError **error);
    bool replay(const Event &event, const char *includes, GError **error);
    GBytes *finish(const socl_target &host, socl_embedded_summary &summary, GError **error);

    Items items;

private:
    using Module = std::unique_ptr<socl_module, decltype(&socl_module_unref)>;

    bool addKernel(socl_module &module, uint32_t index, GError **error);
    EmbeddedKernel *adopt(socl_kernel_ir *ir, bool isUsual, GError **error);
    bool addVariant(EmbeddedKernel &kernel, const socl_variant &variant, GError **error);
    EmbeddedKernel *findKernel(const Event &event);
    EmbeddedKernel *fuse(const Event &event);

    const socl_target &target;
    GString *const log;
    std::map<std::string, Module> programs;        // by the name of their item
    std::map<std::string, EmbeddedKernel> kernels; // by kernelIdentity()
    std::vector<std::string> codes;                // that the executable's linker has to serve
    socl_embedded_summary counts = {};

    // By the ids of a record, which belong to the target of its run. Null if left out.
    std::map<std::string, socl_module *> recordedPrograms;
    std::map<std::string, EmbeddedKernel *> recordedKernels;
};

bool socl_embedder::addVariant(EmbeddedKernel &kernel, const socl_variant &variant, GError **error)
{
    if (llvm::any_of(kernel.variants, [&](const socl_variant &known) {
            return std::memcmp(&known, &variant, sizeof variant) == 0;
        }))
        return true;
    g_autoptr(socl_code) code = socl_generate_exactly(kernel.ir.get(), &variant, error);
    if (!code)
        return false;
    kernel.variants.push_back(variant);
    counts.variants++;
    if ((target.capabilities & STREAMOCL_TARGET_HOST_LIBRARIES) != 0)
        codes.emplace_back(static_cast<const char *>(g_bytes_get_data(code->object, nullptr)),
                           g_bytes_get_size(code->object));
    return true;
}

// Takes over `ir`, which may be null. Only the variant that assumes nothing has to compile.
EmbeddedKernel *socl_embedder::adopt(socl_kernel_ir *ir, bool isUsual, GError **error)
{
    if (!ir)
        return nullptr;
    const auto [place, isNew] =
        kernels.try_emplace(kernelIdentity(*ir).str(), EmbeddedKernel{{ir, socl_kernel_ir_free}});
    EmbeddedKernel &kernel = place->second;
    if (!isNew)
        return &kernel;

    socl_variant general = {};
    general.flags = !ir->canonical.optimise && target.vector_bits != 0 ? SOCL_VARIANT_QUICK : 0;
    if (!addVariant(kernel, general, error)) {
        kernels.erase(place);
        return nullptr;
    }
    const analysis::Relations relations = analysis::obtainRelations(*ir);
    kernel.hasSum = relations.sumLoop != analysis::noLoop;
    const std::unique_ptr<socl_specialiser, decltype(&socl_specialiser_free)> specialiser(
        socl_specialiser_new(ir), socl_specialiser_free);
    socl_specialiser_fusion_cost(specialiser.get(), FALSE); // for its survey
    if (general.flags != 0)
        return &kernel;

    general.flags = narrow;
    addVariant(kernel, general, nullptr);
    if (!isUsual)
        return &kernel;
    for (const auto &size : usualSizes)
        addVariant(kernel, usualVariant(*ir, *specialiser, size, false), nullptr);
    if (!relations.strideLoops.empty())
        addVariant(kernel, usualVariant(*ir, *specialiser, usualSizes[0], true), nullptr);
    return &kernel;
}

bool socl_embedder::addKernel(socl_module &module, uint32_t index, GError **error)
{
    const EmbeddedKernel *plain = adopt(socl_kernel_ir_new(&module, index, error), true, error);
    if (!plain)
        return false;
    const socl_kernel_ir *ir = plain->ir.get();
    for (uint32_t form = 1; form < SOCL_FORM_COUNT; form++)
        if ((form & ~possibleForms(*ir)) == 0 &&
            !adopt(socl_kernel_ir_in_form(ir, form, error), false, error))
            return false;
    if (plain->hasSum)
        adopt(socl_kernel_ir_in_form(ir, SOCL_FORM_STRIPS, nullptr), false, nullptr);
    return true;
}

socl_module *socl_embedder::addProgram(const char *source, const char *options,
                                       const char *includes, bool mayRepeat, GError **error)
{
    const std::optional<std::string> name = programItem(target, source, options, error);
    if (!name)
        return nullptr;
    if (const auto known = programs.find(*name); known != programs.end()) {
        if (mayRepeat)
            return known->second.get();
        g_set_error_literal(error, SOCL_ERROR, SOCL_ERROR_OPTIONS,
                            "an earlier file has the same text, and a program is found by that");
        return nullptr;
    }
    socl_module *module = buildToEmbed(target, source, options, includes, items[*name], log, error);
    if (!module)
        return nullptr;
    programs.try_emplace(*name, module, socl_module_unref);
    items[SOCL_ITEM_HEADERS + *name] = describeHeaders(*module);
    counts.kernels += socl_module_kernel_count(module);

    const llvm::SaveAndRestore collect(CacheEntry::collection, &items);
    // For a program that keeps its binaries, and loads them again.
    GBytes *binary = socl_module_binary(module);
    socl_module_unref(socl_module_from_binary(&target, g_bytes_get_data(binary, nullptr),
                                              g_bytes_get_size(binary), nullptr));
    for (uint32_t index = 0; index < module->kernels.size(); index++)
        if (!addKernel(*module, index, error)) {
            g_prefix_error(error, "kernel %s: ", module->kernels[index].name);
            return nullptr;
        }
    return module;
}

EmbeddedKernel *socl_embedder::findKernel(const Event &event)
{
    const auto [program, isUnknown] = recordedPrograms.try_emplace(event.parents[0]);
    if (isUnknown)
        g_string_append_printf(log,
                               "warning: the program of kernel %s is left out of the record: it "
                               "came from a binary, SPIR-V or clLinkProgram\n",
                               event.text.c_str());
    socl_module *module = program->second;
    if (!module || !module->kernelIndices.contains(event.text))
        return nullptr;
    g_autoptr(socl_kernel_ir) plain =
        socl_kernel_ir_new(module, module->kernelIndices.lookup(event.text), nullptr);
    return plain ? adopt(socl_kernel_ir_in_form(plain, event.form, nullptr), false, nullptr)
                 : nullptr;
}

EmbeddedKernel *socl_embedder::fuse(const Event &event)
{
    std::vector<const socl_kernel_ir *> members;
    for (const std::string &id : event.parents) {
        const EmbeddedKernel *member = recordedKernels[id];
        if (!member && !id.empty())
            return nullptr;
        members.push_back(member ? member->ir.get() : nullptr);
    }
    const size_t before = kernels.size();
    EmbeddedKernel *fused = adopt(
        socl_fuse(&target, event.recipe.data(), members.data(), TRUE, nullptr), false, nullptr);
    counts.fused_kernels += fused ? kernels.size() - before : 0;
    return fused;
}

// All but a program only makes launches faster, and is left out if it does not suit this target.
bool socl_embedder::replay(const Event &event, const char *includes, GError **error)
{
    if (event.kind == Event::Program) {
        socl_module *module =
            addProgram(event.text.c_str(), event.options.c_str(), includes, true, error);
        recordedPrograms[event.id] = module;
        return module && checkHeaders(*module, event.dependencies, error);
    }
    const llvm::SaveAndRestore collect(CacheEntry::collection, &items);
    EmbeddedKernel *&kernel = recordedKernels[event.id];
    if (event.kind == Event::Variant) {
        if (kernel && (event.variant.flags & SOCL_VARIANT_QUICK) == 0 && !event.variant.checked)
            addVariant(*kernel, event.variant, nullptr);
    } else if (!kernel) {
        kernel = event.kind == Event::Kernel ? findKernel(event) : fuse(event);
    }
    return true;
}

GBytes *socl_embedder::finish(const socl_target &host, socl_embedded_summary &summary,
                              GError **error)
{
    for (const auto &[identity, kernel] : kernels)
        items[variantsEntry(*kernel.ir).itemName()] = encode(kernel.variants);
    items[SOCL_ITEM_TARGET] = describeTarget(target);
    Storage storage;
    const auto made = ask(embedService, {storage, error}, host, socl_source_id, items, codes);
    if (!made)
        return nullptr;
    summary = counts;
    summary.programs = programs.size();
    summary.calls_sleef = llvm::any_of(
        made->second, [](llvm::StringRef symbol) { return symbol.starts_with("Sleef_"); });
    return g_bytes_new(made->first.data(), made->first.size());
}

socl_embedder *socl_embedder_new(const socl_target *target, GString *log, GError **error)
{
    auto embedder = std::make_unique<socl_embedder>(*target, log);
    const llvm::SaveAndRestore collect(CacheEntry::collection, &embedder->items);
    socl_target copy = *target;
    g_autoptr(GPtrArray) operations = socl_target_offer_operations(&copy, error);
    return operations ? embedder.release() : nullptr;
}

void socl_embedder_free(socl_embedder *embedder)
{
    delete embedder;
}

gboolean socl_embedder_add_program(socl_embedder *embedder, const char *source, const char *options,
                                   const char *includes, GError **error)
{
    return embedder->addProgram(source, options, includes, false, error) != nullptr;
}

gboolean socl_embedder_add_record(socl_embedder *embedder, const char *record, size_t size,
                                  const char *includes, GError **error)
{
    const std::optional<std::vector<Event>> events = readRecord({record, size}, error);
    return events && llvm::all_of(*events, [&](const Event &event) {
               return embedder->replay(event, includes, error);
           });
}

void socl_embedder_add_item(socl_embedder *embedder, const char *kind, const char *name,
                            const char *text)
{
    embedder->items[std::string(kind) + name] = text;
}

GBytes *socl_embedder_finish(socl_embedder *embedder, const socl_target *host,
                             socl_embedded_summary *summary, GError **error)
{
    return embedder->finish(*host, *summary, error);
}
