// The work of `streamocl offload`, in the compiler process.
#pragma once

#include <glib.h>

#include <optional>
#include <string>
#include <vector>

namespace socl::offload {

struct Input {
    std::string path;
    std::string text;
    std::vector<std::string> flags;
    std::string binary; // or empty
};

struct KernelSummary {
    std::string name;
    unsigned line;
    unsigned parallelLoops;
};

struct Output {
    std::string host;
    std::string source;
    std::vector<KernelSummary> kernels;
};

// Nothing if `log` has gained errors.
std::optional<Output> translate(const Input &input, GString *log);

} // namespace socl::offload
