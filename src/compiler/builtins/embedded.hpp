// The files of embedded.S. A NUL follows each.
#pragma once

#include <llvm/ADT/StringRef.h>

#define SOCL_EMBEDDED(accessor, name)                                                              \
    extern "C" const char socl_embedded_##name[];                                                  \
    extern "C" const uint64_t socl_embedded_##name##_size;                                         \
    inline llvm::StringRef accessor()                                                              \
    {                                                                                              \
        return {socl_embedded_##name, socl_embedded_##name##_size};                                \
    }

namespace socl::embedded {
SOCL_EMBEDDED(baseHeader, base_header)
SOCL_EMBEDDED(fullHeader, full_header)
SOCL_EMBEDDED(prelude, prelude)
SOCL_EMBEDDED(maths, maths)
SOCL_EMBEDDED(wrappedMaths, wrapped_maths)
SOCL_EMBEDDED(fusedMaths, fused_maths)
SOCL_EMBEDDED(mendedMaths, mended_maths)
SOCL_EMBEDDED(image, image)
SOCL_EMBEDDED(libclc, libclc)
} // namespace socl::embedded
