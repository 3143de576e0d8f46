// A loop nest, cut down to its loops, its affine conditions and its accesses.
#pragma once

#include "offload/polynomial.hpp"
#include "offload/tree.hpp"

namespace socl::offload {

// Greater values of 64 bits leave the nest to the host, so that its ranges cannot overflow.
inline constexpr int64_t maxLong = int64_t{1} << 48;

struct Condition {
    enum Kind { All, Any, NotNegative, Zero, NotZero } kind = All;
    Polynomial value = {};
    std::vector<Condition> parts = {};
};

// A counted loop, or the code under an affine condition. Scope 0 is all of the nest.
struct Scope {
    size_t parent = 0;
    Condition condition;
    const Node *loop = nullptr;
    // Of a loop:
    const Variable *variable = nullptr;
    const Node *initialiser = nullptr;
    size_t counter = 0; // a symbol
    Polynomial start = {};
    int64_t step = 0;
    bool isCertain = false; // data decide neither whether it starts nor when it ends
};

struct Place {
    size_t scope;
    bool isTest = false; // in the loop's condition, which also sees the value that ends it
};

struct Access {
    const Node *node;
    const Variable *array;
    size_t scope;
    std::optional<Polynomial> offset; // in elements
    bool writes;
    unsigned doubts; // the conditions on data that may skip it
};

// A value that C wraps around, and the polynomials do not.
struct Assumption {
    Place place;
    Polynomial value;
    int64_t least;
    int64_t greatest;

    bool operator==(const Assumption &other) const
    {
        return place.scope == other.place.scope && place.isTest == other.place.isTest &&
               value == other.value && least == other.least && greatest == other.greatest;
    }
};

struct Nest {
    Symbols symbols;
    std::vector<Scope> scopes;
    std::vector<Access> accesses;
    std::vector<Assumption> assumptions;
    std::vector<size_t> perfect; // the scopes of the outer loops that hold nothing but each other
    std::vector<const Variable *> arrays;   // from outside, in the order of their first use
    std::vector<const Variable *> assigned; // scalars from outside
};

// The nest must be one that can be printed as a kernel.
Nest readNest(const File &file, const Node &loop, const std::vector<Section> &sections,
              Refusal &refusal);

// Null if the data clause does not name the array.
const Section *sectionOf(const std::vector<Section> &sections, const Variable &array);

// Such as a[0][0].
std::string firstElement(const Variable &array, size_t subscripts);

// C for the extent of an array's dimension, from 1.
std::string extentOf(const Variable &array, size_t dimension, const Section *section);

} // namespace socl::offload
