// Which loops of a nest are parallel and which elements it touches, from Polly's description of it.
// All strings are C for the host.
#pragma once

#include "offload/nest.hpp"

namespace socl::offload {

// The members of struct streamocl_subscript.
struct Dimension {
    std::string stride, least, greatest, first, last;
};

struct Range {
    const Variable *array;
    bool isWritten = false;
    std::string isUsed = "1";
    std::vector<Dimension> dimensions = {}; // none unless all subscripts are affine
    const Node *doubt = nullptr; // an access that keeps the dimensions from giving the range
};

struct Plan {
    std::vector<std::string> conditions; // under which the rest holds, and the nest is not empty
    std::vector<std::string> counts;     // of the outer loops that become work-items
    std::vector<Range> ranges;           // of each array
    // For counters that the code after the nest may read: whether its loop starts, and its end.
    std::map<const Variable *, std::pair<std::string, std::string>> finalValues;
};

// `live` are scopes of loops whose final values are wanted.
Plan planNest(const Nest &nest, const Node &loop, const std::vector<size_t> &live,
              Refusal &refusal);

} // namespace socl::offload
