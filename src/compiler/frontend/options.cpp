#include "compiler/frontend/options.hpp"

#include "compiler/frontend/limits.hpp"
#include "util/error.h"

#include <llvm/ADT/STLExtras.h>

namespace socl {
namespace {

using llvm::StringRef;
using Words = std::vector<std::string>;

enum class Use { Forward, Record, DebugLevel, Ignore, Reject };

struct Flag {
    llvm::StringLiteral name;
    Use compile;
    Use link;
};

// Those that are ignored only grant freedoms, or ask for what is always done.
constexpr Flag flags[] = {
    {"-cl-std=CL1.0", Use::Forward, Use::Reject},
    {"-cl-std=CL1.1", Use::Forward, Use::Reject},
    {"-cl-std=CL1.2", Use::Forward, Use::Reject},
    {"-cl-std=CL2.0", Use::Forward, Use::Reject},
    {"-cl-std=CL3.0", Use::Forward, Use::Reject},
    {"-cl-std=CL3.1", Use::Forward, Use::Reject},
    {"-cl-std=CLC++", Use::Forward, Use::Reject},
    {"-cl-std=CLC++1.0", Use::Forward, Use::Reject},
    {"-cl-std=CLC++2021", Use::Forward, Use::Reject},
    {"-cl-single-precision-constant", Use::Forward, Use::Reject},
    {"-cl-fp32-correctly-rounded-divide-sqrt", Use::Forward, Use::Reject},
    {"-cl-mad-enable", Use::Forward, Use::Reject},
    {"-cl-no-signed-zeros", Use::Forward, Use::Ignore},
    {"-cl-no-signed-zeroes", Use::Ignore, Use::Ignore},
    {"-cl-unsafe-math-optimizations", Use::Forward, Use::Ignore},
    {"-cl-finite-math-only", Use::Forward, Use::Ignore},
    {"-cl-fast-relaxed-math", Use::Forward, Use::Ignore},
    {recorded::denormsAreZero, Use::Record, Use::Ignore},
    {"-cl-no-subgroup-ifp", Use::Ignore, Use::Ignore},
    {recorded::optDisable, Use::Record, Use::Reject},
    {recorded::strictAliasing, Use::Record, Use::Reject},
    {recorded::uniformGroups, Use::Record, Use::Reject},
    {recorded::argInfo, Use::Record, Use::Ignore},
    {"-g", Use::DebugLevel, Use::Ignore},
    {"-g0", Use::DebugLevel, Use::Ignore},
    {"-g1", Use::DebugLevel, Use::Ignore},
    {"-g2", Use::DebugLevel, Use::Ignore},
    {"-g3", Use::DebugLevel, Use::Ignore},
    {"-gline-tables-only", Use::DebugLevel, Use::Ignore},
    {"-w", Use::Forward, Use::Reject},
    {"-Werror", Use::Forward, Use::Reject},
    {"-create-library", Use::Reject, Use::Ignore},
    {"-enable-link-options", Use::Reject, Use::Ignore},
};

// These take a value, either attached or as the next word.
constexpr llvm::StringLiteral valueOptions[] = {"-D", "-U", "-I"};

// Splits at white space. Double quotes group, and a backslash protects a quote or a space. Unlike
// a shell, this leaves -DLETTER='a' alone: single quotes group only around a word or a path.
std::optional<Words> splitWords(StringRef text, GError **error)
{
    Words words;
    while (!(text = text.ltrim()).empty()) {
        std::string word;
        char quote = 0;
        for (; !text.empty() && (quote || !g_ascii_isspace(text[0])); text = text.drop_front()) {
            const char c = text[0];
            if (c == '\\' && text.size() > 1 && StringRef("\"' ").contains(text[1])) {
                text = text.drop_front();
                word += text[0];
            } else if (quote && c == quote) {
                quote = 0;
            } else if (!quote && (c == '"' || (c == '\'' && (word.empty() || word == "-I")))) {
                quote = c;
            } else {
                word += c;
            }
        }
        if (quote) {
            g_set_error(error, SOCL_ERROR, SOCL_ERROR_OPTIONS, "unclosed quote in the option '%s'",
                        word.c_str());
            return std::nullopt;
        }
        if (!word.empty())
            words.push_back(std::move(word));
    }
    return words;
}

Use classify(StringRef word, Stage stage)
{
    const Flag *flag = llvm::find_if(flags, [&](const Flag &f) { return f.name == word; });
    if (flag != std::end(flags))
        return stage == Stage::Compile ? flag->compile : flag->link;
    const bool hasValue = llvm::is_contained(valueOptions, word.take_front(2));
    return stage == Stage::Compile && hasValue ? Use::Forward : Use::Reject;
}

std::nullopt_t reject(GError **error, const std::string &word, const char *reason)
{
    g_set_error(error, SOCL_ERROR, SOCL_ERROR_OPTIONS, "the option '%s' %s", word.c_str(), reason);
    return std::nullopt;
}

} // namespace

std::optional<Options> parseOptions(const char *text, Stage stage, GError **error)
{
    if (text && strlen(text) > maxOptionBytes) {
        g_set_error(error, SOCL_ERROR, SOCL_ERROR_OPTIONS, "the options have more than %zu bytes",
                    maxOptionBytes);
        return std::nullopt;
    }
    const std::optional<Words> words = splitWords(text ? text : "", error);
    if (!words)
        return std::nullopt;

    Options options;
    bool debug = false;
    for (auto word = words->begin(); word != words->end(); ++word) {
        const Use use = classify(*word, stage);
        if (use == Use::Reject && StringRef(*word).starts_with("-cl-std="))
            return reject(
                error, *word,
                "names no supported version: CL1.0, 1.1, 1.2, 2.0, 3.0 or 3.1, CLC++ or CLC++2021");
        if (use == Use::Reject)
            return reject(error, *word,
                          stage == Stage::Link ? "is not a link option" : "is not a build option");
        if (use == Use::Record)
            options.recorded.push_back(*word);
        if (use == Use::DebugLevel)
            debug = *word != "-g0";
        if (use != Use::Forward)
            continue;
        if (StringRef version = *word; version.consume_front("-cl-std=")) {
            options.language = version;
            continue;
        }
        options.clangArguments.push_back(*word);
        if (!llvm::is_contained(valueOptions, *word))
            continue;
        if (word + 1 == words->end())
            return reject(error, *word, "needs a value");
        options.clangArguments.push_back(*++word);
    }
    if (debug)
        options.recorded.emplace_back(recorded::debug);
    if (!StringRef(options.language).starts_with("CL1."))
        options.recorded.emplace_back(recorded::nonUniformLanguage);
    options.createLibrary = llvm::is_contained(*words, "-create-library");
    if (llvm::is_contained(*words, "-enable-link-options") && !options.createLibrary)
        return reject(error, "-enable-link-options", "needs -create-library");
    return options;
}

} // namespace socl
