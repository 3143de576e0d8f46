// Access relations as plain data: what derive/ reads off a kernel and specialise/ evaluates.
//
// A relation says that each work-item, in each iteration of the loops, may touch `size` bytes at
// `offset` if `domain` holds. All three are nodes of one expression graph. A node stands for a bit
// pattern, as in LLVM: arithmetic wraps, and each operation says whether it reads a sign.
//
// Polly's relations hold only for a launch that meets their context and the kernel's assumptions.
// Their domains alone bound the counters. All others are read straight off the IR, hold for every
// launch, and leave the counters to LoopBounds.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace socl::analysis {

using NodeId = uint32_t;

enum class Op : uint8_t {
    // Leaves. What `Node::value` means follows each.
    Constant,   // the bits, sign-extended
    Argument,   // an offset in the argument block
    RangeField, // an offset in streamocl_range
    ItemId,     // a dimension; this is the global id without the offset
    LocalId,    // a dimension
    GroupId,    // a dimension
    Counter,    // a loop, of which this is the current iteration, from 0; after it, the last
    RunsOnce,   // a loop; may be true only if it does not repeat
    Unknown,    // a serial number; the signed value lies between the constants a and b
    Elsewhere,  // stands for a pointer into another buffer, to which the relation does not apply

    // Integers.
    Truncate,
    SignExtend,
    ZeroExtend,
    Add,
    Multiply,
    SignedDivide,
    UnsignedDivide,
    SignedRemainder,
    UnsignedRemainder,

    ShiftLeft,
    SignedShiftRight,
    UnsignedShiftRight,
    And,
    Or,
    Xor,
    SignedMin,
    SignedMax,
    UnsignedMin,
    UnsignedMax,
    CountOnes,
    CountLeadingZeros,
    CountTrailingZeros,
    Select, // a ? b : c, also of floating-point values

    // Conditions, which have one bit.
    Equal,
    SignedLess,
    UnsignedLess,
    RealCompare, // `value` is LLVM's predicate: 1 allows for equal, 2 for greater and 4 for less
    Not,
    Both,
    Either,

    // Floating point. Constant, Argument and Unknown serve here too.
    FromSigned,
    FromUnsigned,
    ToInteger, // `value` is 1 if the result is signed
    RealResize,
    RealAdd,
    RealMultiply,
    RealDivide,
    RealMin,
    RealMax,
    RealRound, // `value` is -1 for downwards, 1 for upwards and 0 for either
};

// The width of integers that never wrap.
inline constexpr uint8_t unboundedBits = 128;

struct Node {
    Op op;
    uint8_t bits;
    bool varies;    // within a launch
    bool indirect;  // depends on memory, or on something else that no launch determines
    uint16_t depth; // of the graph below
    NodeId a, b, c;
    int64_t value;
    uint64_t loops; // the loopBit of each loop with which the value may vary
};

// Loops from the 64th on share a bit.
inline constexpr uint32_t distinctLoops = 63;

constexpr uint64_t loopBit(uint64_t loop)
{
    return uint64_t{1} << (loop < distinctLoops ? loop : distinctLoops);
}

// A loop repeats only while `start + increment * counter` stands in `order` to `limit`. `increment`
// and `limit` are fixed while it runs.
struct LoopTest {
    enum class Order : uint8_t { Below, AtMost, Above, AtLeast, Unequal };

    NodeId start, increment, limit;
    Order order;
    bool signedLimit;
    bool signedStart; // may differ if the comparison extends the induction variable
};

// No loop lives to repeat this often.
inline constexpr uint64_t endless = uint64_t{1} << 62;

struct LoopBounds {
    NodeId counter;
    NodeId repeats; // the condition under which an iteration is followed by another
    uint64_t maxRepeats;
    uint32_t firstTest, testCount; // in Relations::tests
    bool counted;                  // nothing but those tests, or data, ends the loop
};

struct SourcePlace {
    std::string file;
    uint32_t line = 0;
};

inline constexpr uint32_t noStandby = UINT32_MAX;

struct Relation {
    uint32_t arg;
    uint32_t mode; // socl_access_mode bits
    NodeId offset, size, domain;
    NodeId context; // must hold throughout the domain, if there is a standby or this is Polly's
    bool exact;     // false if the nodes allow for more than the kernel does
    bool byPolly;
    uint32_t standby; // in Relations::standbys; for a launch that is outside the context
    SourcePlace place;
};

// Polly's domains are right if `holds` does throughout `domain`, whose counters are as Polly's.
struct Assumption {
    NodeId domain, holds;
};

// An access that has no relation, and so may touch all of its buffer.
struct Fallback {
    uint32_t arg;
    uint32_t mode;
    std::string reason;
    SourcePlace place;
};

// The Unknown node `value` is the integer at `offset` in the argument's buffer.
struct Load {
    NodeId value, offset;
    uint32_t arg;
};

inline constexpr uint32_t noLoop = UINT32_MAX;

struct Relations {
    std::vector<Node> nodes; // operands come before their users
    std::vector<LoopTest> tests;
    std::vector<LoopBounds> loops;
    std::vector<Relation> accesses;
    std::vector<Relation> standbys;
    std::vector<Relation> mustWrites; // every point of their domains stores all of its bytes
    std::vector<Assumption> assumptions;
    std::vector<Fallback> fallbacks;
    std::vector<Load> loads;
    std::vector<uint32_t> modes;        // of each argument
    std::vector<uint32_t> commutations; // likewise; see socl_relations_commutation

    std::vector<uint32_t> strideLoops; // see findStrideLoops
    uint32_t sumLoop = noLoop;         // see findSumLoop
    bool groupCells = false;           // work-items of a group run together

    // Lets each argument be accessed anywhere, in its mode.
    void giveUp(const char *reason)
    {
        for (uint32_t arg = 0; arg < modes.size(); arg++)
            if (modes[arg] != 0)
                fallbacks.push_back({arg, modes[arg], reason, {}});
    }
};

} // namespace socl::analysis
