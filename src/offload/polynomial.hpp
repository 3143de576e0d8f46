// The integers of a nest's subscripts and bounds, as they would be if nothing wrapped around.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace socl::offload {

using Monomial = std::vector<size_t>; // a product of symbols, sorted

struct Polynomial {
    std::map<Monomial, int64_t> terms;

    Polynomial(int64_t constant = 0) { add({}, constant); }
    static Polynomial of(const Monomial &monomial);

    void add(const Monomial &monomial, int64_t factor);
    std::optional<int64_t> constant() const;
    // Only such polynomials may be operands, so that no coefficient overflows.
    bool isModest() const;

    bool operator==(const Polynomial &other) const { return terms == other.terms; }
};

Polynomial operator+(Polynomial a, const Polynomial &b);
Polynomial operator-(const Polynomial &a, const Polynomial &b);
Polynomial operator*(const Polynomial &a, const Polynomial &b);

struct Symbol {
    enum Kind { Counter, Parameter, Extent, Quotient, Remainder, Minimum, Maximum } kind;
    std::string text; // of a parameter or an extent: C of type long
    Polynomial left = {};
    Polynomial right = {};
    bool varies = false; // depends on a counter
    int64_t least = INT64_MIN;
    int64_t greatest = INT64_MAX;
};

// A subscript for each stride, which Polly can take: a[(y + 1) * w + x] is a[y + 1][x].
struct Delinearised {
    std::vector<Monomial> strides;                   // from the outermost
    std::vector<std::vector<Polynomial>> subscripts; // of each offset; none if it has no such form
};

class Symbols {
public:
    // Each counter is new. Other symbols that are alike are one.
    size_t add(const Symbol &symbol);
    const Symbol &operator[](size_t index) const { return symbols[index]; }

    // Whether it depends on a counter.
    bool varies(const Monomial &monomial) const;
    bool varies(const Polynomial &polynomial) const;
    // A product of parameters counts as a parameter.
    bool isAffine(const Polynomial &polynomial) const;

    // C of type long, for what does not vary.
    std::string print(const Monomial &monomial) const;
    std::string print(const Polynomial &polynomial) const;

    Delinearised delinearise(const std::vector<Polynomial> &offsets) const;

private:
    std::vector<Monomial> findStrides(const std::vector<Polynomial> &offsets) const;
    void borrow(const std::vector<Monomial> &strides, std::vector<Polynomial> &subscripts) const;

    std::vector<Symbol> symbols;
};

} // namespace socl::offload
