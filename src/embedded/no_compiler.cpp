// In place of the files of compiler/client that start programs or write files.
#include "compiler/client/ask.hpp"
#include "compiler/client/sources.hpp"
#include "compiler/spirv.h"
#include "util/error.h"

std::optional<std::string> socl::exchange(const char * /*service*/, llvm::StringRef /*inputs*/,
                                          GString * /*log*/, GError **error)
{
    g_set_error_literal(error, SOCL_ERROR, SOCL_ERROR_NOT_EMBEDDED,
                        "that was not embedded, and this executable has no compiler");
    return std::nullopt;
}

void socl::publishSources(Code & /*code*/) {}

const char *socl_spirv_translator(void)
{
    return nullptr;
}
