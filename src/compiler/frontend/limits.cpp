#include "compiler/frontend/limits.hpp"

#include "compiler/abandon.hpp"

#include <clang/Frontend/CompilerInstance.h>
#include <clang/Lex/Pragma.h>
#include <clang/Lex/Preprocessor.h>
#include <clang/Sema/Sema.h>

namespace socl {
namespace {

// Clang takes quadratic time over nested statements. Each `else if` opens two scopes.
constexpr unsigned maxScopes = 40'000;

class Allowance {
public:
    Allowance(size_t most, const char *counted) : limit(most), unit(counted) {}

    void spend(size_t amount = 1)
    {
        spent += amount;
        if (spent > limit)
            abandon("the program is too large: it has more than %zu %s", limit, unit);
    }

private:
    size_t limit;
    const char *unit;
    size_t spent = 0;
};

class Meter : public clang::PPCallbacks {
public:
    explicit Meter(const clang::SourceManager &manager) : sources(manager) {}

    void MacroExpands(const clang::Token & /*name*/, const clang::MacroDefinition & /*macro*/,
                      clang::SourceRange /*range*/, const clang::MacroArgs * /*args*/) override
    {
        expansions.spend();
    }

    void LexedFileChanged(clang::FileID file, LexedFileChangeReason reason,
                          clang::SrcMgr::CharacteristicKind /*kind*/, clang::FileID /*previous*/,
                          clang::SourceLocation /*place*/) override
    {
        if (reason != LexedFileChangeReason::EnterFile)
            return;
        inclusions.spend();
        bytes.spend(sources.getFileIDSize(file));
    }

    Allowance tokens{16'000'000, "tokens after preprocessing"};

private:
    const clang::SourceManager &sources;
    Allowance expansions{8'000'000, "macro expansions"};
    Allowance inclusions{100'000, "inclusions of files"};
    Allowance bytes{4 * maxSourceBytes, "bytes with all that it includes"};
};

} // namespace

void restrain(clang::CompilerInstance &compiler)
{
    clang::Preprocessor &preprocessor = compiler.getPreprocessor();
    auto meter = std::make_unique<Meter>(preprocessor.getSourceManager());
    preprocessor.setTokenWatcher([&compiler, &tokens = meter->tokens](const clang::Token &) {
        tokens.spend();
        const clang::Scope *scope = compiler.hasSema() ? compiler.getSema().getCurScope() : nullptr;
        if (scope && scope->getDepth() > maxScopes)
            abandon("the program has more than %u nested scopes", maxScopes);
    });
    preprocessor.addPPCallbacks(std::move(meter));

    // One crashes on request and prints on the host's standard error; the other starts a second
    // compiler, which writes files. A handler takes the place of its namesake.
    for (const char *pragma : {"__debug", "module"})
        preprocessor.AddPragmaHandler("clang", new clang::EmptyPragmaHandler(pragma));
}

} // namespace socl
