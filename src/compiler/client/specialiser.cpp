// Chooses what the code for a launch may assume. Each new variant costs a compilation, so what
// changes from launch to launch is assumed only once the kernel has worked long enough to repay
// one, and only a few times. An executable with embedded kernels takes the nearest that it has.
#include "compiler/backend.h"
#include "compiler/client/ask.hpp"
#include "compiler/client/cache_entry.hpp"
#include "compiler/client/kernel.hpp"
#include "text/embedded.h"
#include "util/settings.h"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/SmallVector.h>

#include <cmath>
#include <cstring>

namespace {

// Work is counted in instructions of single work-items.
constexpr double quickWorkLimit = 4e6; // takes quick code about as long as a compilation does
constexpr double quickLaunchWork = 4e4;
constexpr double largestQuickKernel = 2000;
constexpr double stableWork = 2e9; // likewise for vector code
constexpr double gpuSpeed = 500;   // as a multiple of that code's

// How many of each get code of their own. The rest share code that takes any.
constexpr size_t localSizeLimit = 8;
constexpr size_t formatLimit = 32;
constexpr size_t valueLimit = 3;

constexpr uint64_t fullVector = 16;
constexpr uint64_t narrowestVector = 4;
constexpr uint64_t widestVector = 64;
constexpr double gatherCost = 3; // for each lane, in vector instructions
constexpr double pageBytes = 4096;
// With fewer work-items, a GPU needs a thread for each to be busy. With a tile size that is set, no
// launch counts as small.
constexpr double leastCoarsenedItems = 1 << 18;
constexpr uint64_t leastCoarsenedRows = 16;

using LocalSize = std::array<uint32_t, 3>;
using Constants = llvm::SmallVector<std::pair<uint32_t, uint32_t>, SOCL_VARIANT_CONSTANTS>;

// Whether `value` is in `known`, to which it is added if there is room.
template <typename List, typename T> bool admit(List &known, const T &value, size_t limit)
{
    if (llvm::is_contained(known, value))
        return true;
    if (known.size() == limit)
        return false;
    known.push_back(value);
    return true;
}

std::pair<uint32_t, uint32_t> readConstant(const void *arguments, size_t offset)
{
    uint32_t value = 0;
    std::memcpy(&value, static_cast<const char *>(arguments) + offset, sizeof value);
    return {offset, value};
}

void assume(const Constants &constants, socl_variant &variant)
{
    for (const auto &[offset, value] : constants)
        if (variant.constant_count < SOCL_VARIANT_CONSTANTS)
            variant.constants[variant.constant_count++] = {offset, value};
}

bool hasNarrowIds(const streamocl_range &range)
{
    for (unsigned d = 0; d < 3; d++)
        if (range.global_size[d] >= SOCL_NARROW_LIMIT ||
            range.global_offset[d] >= SOCL_NARROW_LIMIT - range.global_size[d])
            return false;
    return true;
}

// How much of `wanted` the code for `offered` makes use of. Negative if it assumes anything else.
int closeness(const socl_variant &offered, const socl_variant &wanted)
{
    constexpr int weight = 4; // of the axis and the local size, against a flag or a constant
    constexpr uint32_t ofAxis =
        SOCL_VARIANT_LONG_ROWS | SOCL_VARIANT_LARGE_PLANES | SOCL_VARIANT_CROSSWISE;
    const bool hasAxis = offered.axis == wanted.axis;
    const bool hasSize = offered.local_size[0] != 0;
    if ((offered.flags & ~wanted.flags) != 0 || offered.non_temporal != 0 ||
        (!hasAxis && (offered.axis != 0 || (offered.flags & ofAxis) != 0)) ||
        (hasSize && !llvm::equal(offered.local_size, wanted.local_size)))
        return -1;
    for (const auto &assumed : llvm::ArrayRef(offered.constants, offered.constant_count))
        if (std::none_of(wanted.constants, wanted.constants + wanted.constant_count,
                         [&](const auto &given) {
                             return given.offset == assumed.offset && given.value == assumed.value;
                         }))
            return -1;
    return llvm::popcount(offered.flags) + static_cast<int>(offered.constant_count) +
           (hasAxis ? weight : 0) + (hasSize ? weight : 0);
}

// After a failure, the result invites no specialisation.
socl::Survey loadOrSurvey(const socl_kernel_ir &ir)
{
    socl::Storage storage;
    auto survey = [&](GError **error) {
        return socl::ask(socl::surveyService, {storage, error}, ir);
    };
    return socl::CacheEntry("survey", {socl::kernelIdentity(ir)})
        .loadOr(survey, storage, nullptr)
        .value_or(socl::Survey{});
}

} // namespace

struct socl_specialiser {
public:
    explicit socl_specialiser(const socl_kernel_ir &ir)
        : ir(ir), info(*socl_kernel_ir_info(&ir)), traits(*socl_kernel_ir_traits(&ir))
    {
    }
    socl_variant choose(const streamocl_range &range, const void *arguments,
                        const socl_launch_traits &launch);
    socl_variant nearestEmbedded(const socl_variant &wanted) const;
    socl_fusion_cost fusionCost(bool singleTrip);
    bool canBypassCaches(const socl_variant &variant) const;

private:
    bool seesGroups() const { return traits.uses_groups || socl::needsWholeGroups(traits); }
    llvm::ArrayRef<socl_arg_info> parameters() const { return {info.args, info.arg_count}; }
    void ensureSurvey();
    bool staysQuick(double work);
    unsigned chooseAxis(const streamocl_range &range) const;
    unsigned chooseAxisForChains(const streamocl_range &range, uint64_t lanes) const;
    uint32_t judgeDistances(const streamocl_range &range, unsigned axis) const;
    Constants readFormats(const void *arguments) const;
    void assumeStableValues(const void *arguments, double work, socl_variant &variant);

    const socl_kernel_ir &ir;
    const socl_kernel_info &info;
    const socl_kernel_traits &traits;
    bool surveyed = false;
    socl::Survey survey;
    std::vector<socl_variant> embedded;

    double workDone = 0;
    std::vector<LocalSize> localSizes;
    std::vector<Constants> formats;
    std::vector<Constants> values;
    Constants lastValues;
    double workOnLastValues = 0;
};

void socl_specialiser::ensureSurvey()
{
    if (std::exchange(surveyed, true))
        return;
    survey = loadOrSurvey(ir);
    if (socl::Storage storage; socl_is_embedded())
        embedded = socl::variantsEntry(ir).load<decltype(embedded)>(storage).value_or(embedded);
}

// One of the embedded variants assumes nothing. Without any, this gives `wanted`.
socl_variant socl_specialiser::nearestEmbedded(const socl_variant &wanted) const
{
    const socl_variant *nearest = &wanted;
    int best = -1;
    for (const socl_variant &offered : embedded)
        if (const int score = closeness(offered, wanted); score > best) {
            best = score;
            nearest = &offered;
        }
    return *nearest;
}

// Fused code has no variant for images' formats, and no buffer for printf.
socl_fusion_cost socl_specialiser::fusionCost(bool singleTrip)
{
    ensureSurvey();
    const bool hasImages = llvm::any_of(parameters(), [](const socl_arg_info &argument) {
        return argument.kind == SOCL_ARG_IMAGE || argument.kind == SOCL_ARG_SAMPLER;
    });
    // LLVM would fold operations of two members, such as a product with a stored 1, and so keep a
    // subnormal that the processor flushes. A breakpoint would miss the copy in a fused kernel.
    if (hasImages || traits.uses_printf || traits.may_wait || traits.flushes_subnormals ||
        !ir.canonical.optimise || survey.debuggable)
        return {};
    return {survey.size, singleTrip ? survey.operations / socl::tripsPerLoop : survey.operations};
}

// Only x86 has been seen to gain, and only where rows are longer than a group's or a block's.
bool socl_specialiser::canBypassCaches(const socl_variant &variant) const
{
    return survey.storesAlong[variant.axis] && !variant.checked &&
           !socl::needsWholeGroups(traits) &&
           (variant.flags & (SOCL_VARIANT_QUICK | SOCL_VARIANT_SCALAR | SOCL_VARIANT_CROSSWISE)) ==
               0 &&
           llvm::StringRef(ir.target.triple).starts_with("x86");
}

// Only without loops is the work known in advance.
bool socl_specialiser::staysQuick(double work)
{
    workDone += work + quickLaunchWork;
    return embedded.empty() && !survey.hasLoops && survey.instructions <= largestQuickKernel &&
           workDone <= quickWorkLimit;
}

// The first dimension, unless it is short, or another makes far more accesses contiguous.
unsigned socl_specialiser::chooseAxis(const streamocl_range &range) const
{
    const uint64_t *extent = seesGroups() ? range.local_size : range.global_size;
    auto cost = [&](unsigned axis) {
        const double idle = static_cast<double>(fullVector) /
                            static_cast<double>(std::clamp<uint64_t>(extent[axis], 1, fullVector));
        return (survey.varying[axis] * idle / fullVector) + (survey.scattered[axis] * gatherCost);
    };
    unsigned best = 0;
    for (unsigned axis = 1; axis < 3; axis++)
        if (extent[axis] > 1 && cost(axis) * 1.5 < cost(best))
            best = axis;
    return best;
}

// The first dimension that has room for the longest chain.
unsigned socl_specialiser::chooseAxisForChains(const streamocl_range &range, uint64_t lanes) const
{
    const uint64_t *extent = seesGroups() ? range.local_size : range.global_size;
    return std::max_element(extent, extent + 3,
                            [&](uint64_t a, uint64_t b) { return a < std::min(b, lanes); }) -
           extent;
}

// Prefetchers lose track of two streams in one page.
uint32_t socl_specialiser::judgeDistances(const streamocl_range &range, unsigned axis) const
{
    const uint64_t rows = range.global_size[axis == 0 ? 1 : 0];
    const uint64_t planes = range.global_size[axis == 2 ? 1 : 2];
    const double rowBytes =
        static_cast<double>(range.global_size[axis]) * static_cast<double>(survey.narrowestAccess);
    if (survey.transposes && !traits.uses_printf && axis < 2 && rows > 1)
        return SOCL_VARIANT_CROSSWISE;
    if (planes > 1 && rowBytes * static_cast<double>(rows) >= pageBytes)
        return SOCL_VARIANT_LARGE_PLANES;
    return rows > 1 && rowBytes >= pageBytes ? SOCL_VARIANT_LONG_ROWS : 0;
}

// Code for any image and sampler is tens of times as long as code for one.
Constants socl_specialiser::readFormats(const void *arguments) const
{
    Constants constants;
    for (const socl_arg_info &argument : parameters()) {
        if (argument.kind == SOCL_ARG_SAMPLER)
            constants.push_back(readConstant(arguments, argument.offset));
        if (argument.kind != SOCL_ARG_IMAGE)
            continue;
        for (const size_t field :
             {offsetof(streamocl_image, pixel_size), offsetof(streamocl_image, channel_order),
              offsetof(streamocl_image, channel_type)})
            constants.push_back(readConstant(arguments, argument.offset + field));
    }
    return constants;
}

void socl_specialiser::assumeStableValues(const void *arguments, double work, socl_variant &variant)
{
    Constants current;
    for (const socl::Influence &influence : survey.influences) {
        const auto constant = readConstant(arguments, influence.offset);
        const bool fits = influence.bytes == sizeof(uint32_t) ||
                          readConstant(arguments, influence.offset + sizeof(uint32_t)).second == 0;
        if (fits && constant.second != 0 && constant.second <= influence.largest)
            current.push_back(constant);
    }
    if (current != lastValues) {
        lastValues = current;
        workOnLastValues = 0;
    }
    const bool stable = workOnLastValues >= stableWork && !current.empty();
    if (!embedded.empty() ||
        (stable ? admit(values, current, valueLimit) : llvm::is_contained(values, current)))
        assume(current, variant);
    workOnLastValues += work;
}

socl_variant socl_specialiser::choose(const streamocl_range &range, const void *arguments,
                                      const socl_launch_traits &launch)
{
    ensureSurvey();
    const socl_settings &settings = *socl_settings_get();
    socl_variant variant{};
    variant.checked = settings.check != FALSE;

    const Constants format = readFormats(arguments);
    if (!format.empty() && admit(formats, format, formatLimit))
        assume(format, variant);

    double items = 1;
    for (const uint64_t extent : range.global_size)
        items *= static_cast<double>(extent);
    double work = items * survey.instructions;
    // A device without vectors is so much slower than the compiler that haste never pays.
    const bool hasVectors = ir.target.vector_bits != 0;
    if (hasVectors && (!ir.canonical.optimise || (!launch.hot && staysQuick(work)))) {
        variant.flags = SOCL_VARIANT_QUICK;
        return variant;
    }

    if (hasNarrowIds(range))
        variant.flags |= SOCL_VARIANT_NARROW_IDS;
    if (launch.largest_buffer < SOCL_NARROW_LIMIT)
        variant.flags |= SOCL_VARIANT_NARROW_BUFFERS;
    if (launch.single_trip && !settings.check)
        variant.flags |= SOCL_VARIANT_SINGLE_TRIP;
    // The ends of rows gain from this too. An image may be a view of a buffer.
    const bool hasRows = hasVectors && !survey.hasLoops && range.global_size[1] > 1;
    if (!launch.overlapping && (survey.storesRepeatedly || hasRows) && !traits.has_barriers &&
        format.empty())
        variant.flags |= SOCL_VARIANT_DISJOINT;
    // Tiles and vectors follow the axis, and these need them to follow linear ids.
    if (traits.may_wait || traits.sub_group_size != 0)
        variant.axis = 0;
    else if (settings.vectorize && hasVectors)
        variant.axis = chooseAxis(range);
    else if (const unsigned lanes = ir.target.core.chaining; lanes > 1)
        variant.axis = chooseAxisForChains(range, lanes);
    if (hasVectors && !survey.hasLoops && !traits.has_barriers)
        variant.flags |= judgeDistances(range, variant.axis);
    // A launch of a few work-items for each core does its work in loops of their own.
    const double share = hasVectors && launch.clusters > 1 ? items / launch.clusters : HUGE_VAL;
    if (!settings.vectorize ||
        (survey.hasLoops &&
         (range.global_size[variant.axis] < narrowestVector || share < narrowestVector)))
        variant.flags |= SOCL_VARIANT_SCALAR;
    else if (survey.hasLoops && share < widestVector && !socl::needsWholeGroups(traits))
        variant.flags |= SOCL_VARIANT_FEW_ITEMS;
    if (survey.counts && hasVectors && !launch.overlapping && !settings.check && format.empty())
        variant.flags |= SOCL_VARIANT_PRIVATE_COUNTERS;

    if (ir.target.format == STREAMOCL_CODE_PTX) {
        variant.axis = range.global_size[1] >= leastCoarsenedRows ? 1 : 0;
        variant.flags &= ~SOCL_VARIANT_SCALAR;
        if (!settings.vectorize || (items < leastCoarsenedItems && settings.tile_size == 0))
            variant.flags |= SOCL_VARIANT_SCALAR;
        work /= gpuSpeed;
    }

    LocalSize size;
    llvm::copy(range.local_size, size.begin());
    if (seesGroups() && admit(localSizes, size, localSizeLimit))
        llvm::copy(size, variant.local_size);
    assumeStableValues(arguments, work, variant);
    return variant;
}

socl_specialiser *socl_specialiser_new(const socl_kernel_ir *ir)
{
    return new socl_specialiser(*ir);
}

void socl_specialiser_free(socl_specialiser *specialiser)
{
    delete specialiser;
}

void socl_specialiser_choose(socl_specialiser *specialiser, const streamocl_range *range,
                             const void *arguments, const socl_launch_traits *launch,
                             socl_variant *variant)
{
    *variant = specialiser->nearestEmbedded(specialiser->choose(*range, arguments, *launch));
}

gboolean socl_specialiser_bypass_caches(const socl_specialiser *specialiser, uint32_t args,
                                        socl_variant *variant)
{
    variant->non_temporal = specialiser->canBypassCaches(*variant) ? args : 0;
    return variant->non_temporal != 0;
}

socl_fusion_cost socl_specialiser_fusion_cost(socl_specialiser *specialiser, gboolean single_trip)
{
    return specialiser->fusionCost(single_trip != FALSE);
}
