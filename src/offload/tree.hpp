// A C file's marked functions as plain data, without macros or typedefs. Only parse.cpp, which
// makes them, needs Clang's headers.
#pragma once

#include <cstdint>
#include <deque>
#include <set>
#include <string>
#include <vector>

namespace socl::offload {

struct Type {
    enum Kind { Other, Bool, Signed, Unsigned, Real } kind = Other;
    unsigned bits = 0;

    bool isInteger() const { return kind != Other && kind != Real; }
    bool operator==(const Type &other) const { return kind == other.kind && bits == other.bits; }
};

struct Variable {
    std::string name;
    std::string declared;         // its type, for messages
    Type type;                    // of a scalar or an element; Other if no kernel can have it
    std::vector<int64_t> extents; // one for each subscript; 0 where it is not a constant
    // A parameter that is declared as a[8] has that length, and one declared as a[n] that variable.
    int64_t length = 0;
    const Variable *lengthVariable = nullptr;
    bool isPointer = false;
    bool hasRowPointers = false; // as in float **
    bool isSized = false;        // an array to which sizeof applies
    bool isStatic = false;
    bool isExposed = false; // static, or its address is taken
    bool isWord = false;    // a number or pointer of at most 8 bytes, which is plain to access

    bool isArray() const { return !extents.empty(); }
};

struct Function;

inline constexpr size_t nowhere = -1;

struct Node {
    // With the children of each. Those that are left out of a statement are Empty.
    enum Kind {
        Empty,
        Constant,
        Name,
        Subscript,   // array, index
        Parentheses, // operand
        Conversion,  // operand; implicit
        Cast,        // operand
        Unary,       // operand
        Increment,   // target; also a decrement
        Binary,      // left, right
        Assignment,  // target, value; also a compound one
        Conditional, // condition, then, else
        Call,        // arguments
        List,        // initialisers
        Declaration, // initialiser
        Declarations,
        Block,
        If,  // condition, then, else
        For, // start, condition, step, body; also `while`
        Do,  // body, condition
        Break,
        Continue,
        Return, // value
        Other,  // whatever it holds
    } kind = Empty;
    Type type;
    // The operator, the function, the digits of a Real constant, or what an Other is.
    std::string text;
    std::string macro; // the name that stands for a constant, if any
    int64_t value = 0; // of an integer constant
    bool isPostfix = false;
    bool isLibraryCall = false;
    bool isJump = false; // an Other that is a statement, such as a goto, a switch or a label
    const Variable *variable = nullptr;
    const Function *callee = nullptr; // if the file defines it
    std::vector<Node> children;

    unsigned line = 0;
    // A statement's offsets in the file, unless it begins or ends within a macro.
    size_t begin = nowhere;
    size_t end = nowhere;

    const Node &operator[](size_t index) const { return children[index]; }
    const Node &bare() const { return kind == Parentheses ? children[0].bare() : *this; }

    bool covers(size_t offset) const { return begin < offset && offset < end; }

    template <class Test> bool contains(const Test &matches) const
    {
        bool found = matches(*this);
        for (const Node &child : children)
            found = found || child.contains(matches);
        return found;
    }

    template <class Visit> void forEach(const Visit &visit) const
    {
        visit(*this);
        for (const Node &child : children)
            child.forEach(visit);
    }

    // The variable that this node itself declares or assigns, if any.
    const Variable *target() const
    {
        if (kind == Assignment || kind == Increment)
            return children[0].bare().kind == Name ? children[0].bare().variable : nullptr;
        return kind == Declaration ? variable : nullptr;
    }

    std::set<const Variable *> targets() const
    {
        std::set<const Variable *> found;
        forEach([&](const Node &node) { found.insert(node.target()); });
        found.erase(nullptr);
        return found;
    }

    // a[i][j] has the root a, and the indices i and j.
    const Node &root(std::vector<const Node *> &indices) const
    {
        if (kind != Subscript)
            return *this;
        const Node &found = children[0].bare().root(indices);
        indices.push_back(&children[1]);
        return found;
    }
};

struct Function {
    std::string name;
    Type result;
    std::vector<const Variable *> parameters;
    Node body;
    // False if it has what the tree does not show, such as OpenMP's threads or code under #if.
    bool isTransparent = true;
};

// One array of a data clause: a[start:length]..., as C.
struct Section {
    std::string array;
    std::vector<std::pair<std::string, std::string>> ranges;
    std::set<std::string> names; // all that it mentions
    bool readsMemory = false;
};

struct Pragma {
    unsigned line;
    size_t begin;
    size_t end;
    size_t next; // the offset of the token that follows
    std::vector<Section> sections;
};

// Any #pragma or _Pragma, or a #define.
struct Directive {
    enum Kind {
        Other,
        Definition,
        LoopHint,    // it must stay before its loop, whose results it does not change
        Threads,     // any other of OpenMP's
        WorkSharing, // one by which a thread runs only a part of the loop
    } kind;
    unsigned line;
    size_t begin;
    size_t next = nowhere; // the offset of the token that follows
};

struct File {
    std::vector<Pragma> pragmas;
    std::vector<Directive> directives;
    std::vector<const Function *> marked;
    std::set<std::string> macros;  // the program's own
    std::set<std::string> globals; // likewise, if the C library might have the same name
    bool observesErrno = false;
    bool signedWraps = false; // -fwrapv
    std::deque<Function> functions;
    std::deque<Variable> variables;
};

// Why a nest cannot be offloaded. The first cause is kept.
struct Refusal {
    unsigned line = 0;
    std::string cause;
    bool isDependence = false;

    explicit operator bool() const { return !cause.empty(); }
    void because(const Node &node, const std::string &text, bool dependence = false)
    {
        if (cause.empty())
            *this = {node.line, text, dependence};
    }
};

inline std::string join(const std::vector<std::string> &parts, const std::string &separator)
{
    std::string text;
    for (const std::string &part : parts)
        text.append(text.empty() ? "" : separator).append(part);
    return text;
}

} // namespace socl::offload
