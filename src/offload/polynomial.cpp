#include "offload/polynomial.hpp"

#include "offload/tree.hpp"

#include <algorithm>
#include <tuple>

namespace socl::offload {
namespace {

constexpr int64_t maxFactor = int64_t{1} << 40;
constexpr int64_t maxProduct = int64_t{1} << 50;
constexpr size_t maxTerms = 64;
constexpr size_t maxDegree = 8;

std::optional<Monomial> divide(const Monomial &product, const Monomial &divisor)
{
    if (!std::includes(product.begin(), product.end(), divisor.begin(), divisor.end()))
        return std::nullopt;
    Monomial rest;
    std::set_difference(product.begin(), product.end(), divisor.begin(), divisor.end(),
                        std::back_inserter(rest));
    return rest;
}

} // namespace

Polynomial Polynomial::of(const Monomial &monomial)
{
    Polynomial result;
    result.add(monomial, 1);
    return result;
}

void Polynomial::add(const Monomial &monomial, int64_t factor)
{
    terms[monomial] += factor;
    if (terms[monomial] == 0)
        terms.erase(monomial);
}

std::optional<int64_t> Polynomial::constant() const
{
    if (terms.size() != terms.count({}))
        return std::nullopt;
    return terms.empty() ? 0 : terms.begin()->second;
}

bool Polynomial::isModest() const
{
    return terms.size() <= maxTerms &&
           std::all_of(terms.begin(), terms.end(), [](const auto &term) {
               return term.first.size() <= maxDegree && -maxFactor < term.second &&
                      term.second < maxFactor;
           });
}

Polynomial operator+(Polynomial a, const Polynomial &b)
{
    for (const auto &[monomial, factor] : b.terms)
        a.add(monomial, factor);
    return a;
}

Polynomial operator-(const Polynomial &a, const Polynomial &b)
{
    return a + b * -1;
}

Polynomial operator*(const Polynomial &a, const Polynomial &b)
{
    Polynomial result;
    for (const auto &[left, first] : a.terms)
        for (const auto &[right, second] : b.terms) {
            const __int128 factor = static_cast<__int128>(first) * second;
            if (factor > maxProduct || factor < -maxProduct)
                return maxFactor; // which is not modest
            Monomial product;
            std::merge(left.begin(), left.end(), right.begin(), right.end(),
                       std::back_inserter(product));
            result.add(product, static_cast<int64_t>(factor));
        }
    return result;
}

size_t Symbols::add(const Symbol &symbol)
{
    for (size_t i = 0; i < symbols.size() && symbol.kind != Symbol::Counter; i++)
        if (symbols[i].kind == symbol.kind && symbols[i].text == symbol.text &&
            symbols[i].left == symbol.left && symbols[i].right == symbol.right)
            return i;
    symbols.push_back(symbol);
    return symbols.size() - 1;
}

bool Symbols::varies(const Monomial &monomial) const
{
    return std::any_of(monomial.begin(), monomial.end(),
                       [this](size_t index) { return symbols[index].varies; });
}

bool Symbols::varies(const Polynomial &polynomial) const
{
    return std::any_of(polynomial.terms.begin(), polynomial.terms.end(),
                       [this](const auto &term) { return varies(term.first); });
}

bool Symbols::isAffine(const Polynomial &polynomial) const
{
    return std::none_of(polynomial.terms.begin(), polynomial.terms.end(), [this](const auto &term) {
        return term.first.size() > 1 && varies(term.first);
    });
}

std::string Symbols::print(const Monomial &monomial) const
{
    static const char *const functions[] = {"streamocl_quotient(", "streamocl_remainder(",
                                            "streamocl_min(", "streamocl_max("};
    std::vector<std::string> factors;
    for (const size_t index : monomial) {
        const Symbol &symbol = symbols[index];
        factors.push_back(symbol.kind < Symbol::Quotient
                              ? symbol.text
                              : functions[symbol.kind - Symbol::Quotient] + print(symbol.left) +
                                    ", " + print(symbol.right) + ")");
    }
    return factors.empty() ? "1" : join(factors, " * ");
}

std::string Symbols::print(const Polynomial &polynomial) const
{
    std::vector<std::string> terms;
    terms.reserve(polynomial.terms.size());
    for (const auto &[monomial, factor] : polynomial.terms)
        terms.push_back(monomial.empty() ? std::to_string(factor)
                        : factor == 1    ? print(monomial)
                                         : std::to_string(factor) + " * " + print(monomial));
    return terms.empty() ? "0" : join(terms, " + ");
}

// A stride is what multiplies a counter, the extents of an array's rows, or a product of parameters
// that is no multiple of another stride.
std::vector<Monomial> Symbols::findStrides(const std::vector<Polynomial> &offsets) const
{
    std::map<Monomial, size_t> outermostCounter = {{{}, 0}};
    std::set<Monomial> products;
    for (const Polynomial &offset : offsets)
        for (const auto &[monomial, factor] : offset.terms) {
            Monomial stride;
            size_t counter = symbols.size();
            for (const size_t index : monomial)
                if (symbols[index].varies)
                    counter = index;
                else if (varies(monomial) || symbols[index].kind == Symbol::Extent)
                    stride.push_back(index);
            size_t &known = outermostCounter.try_emplace(stride, counter).first->second;
            known = std::min(known, counter);
            if (!varies(monomial))
                products.insert(monomial);
        }
    for (const Monomial &product : products)
        if (std::none_of(outermostCounter.begin(), outermostCounter.end(), [&](const auto &known) {
                return divide(product, known.first) && product.size() <= known.first.size() + 1;
            }))
            outermostCounter.emplace(product, 0);

    std::vector<Monomial> strides;
    strides.reserve(outermostCounter.size());
    for (const auto &[stride, counter] : outermostCounter)
        strides.push_back(stride);
    std::sort(strides.begin(), strides.end(), [&](const Monomial &a, const Monomial &b) {
        return std::tuple(b.size(), outermostCounter[a], a) <
               std::tuple(a.size(), outermostCounter[b], b);
    });
    return strides;
}

// a[y * w + w - 1 - x] is a[y][w - 1 - x], and not a[y + 1][-1 - x].
void Symbols::borrow(const std::vector<Monomial> &strides,
                     std::vector<Polynomial> &subscripts) const
{
    for (size_t i = strides.size() - 1; i > 0; i--) {
        const std::optional<Monomial> extent = divide(strides[i - 1], strides[i]);
        const auto &terms = subscripts[i].terms;
        if (extent && extent->size() == 1 && symbols[extent->front()].kind != Symbol::Extent &&
            terms.count({}) && std::all_of(terms.begin(), terms.end(), [](const auto &term) {
                return term.second < 0;
            })) {
            subscripts[i].add(*extent, 1);
            subscripts[i - 1].add({}, -1);
        }
    }
}

Delinearised Symbols::delinearise(const std::vector<Polynomial> &offsets) const
{
    Delinearised result{findStrides(offsets), {}};
    for (const Polynomial &offset : offsets) {
        std::vector<Polynomial> subscripts(result.strides.size());
        size_t placed = 0;
        for (const auto &[monomial, factor] : offset.terms)
            for (size_t i = 0; i < subscripts.size(); i++)
                if (const auto rest = divide(monomial, result.strides[i]);
                    rest && rest->size() <= 1) {
                    subscripts[i].add(*rest, factor);
                    placed++;
                    break;
                }
        borrow(result.strides, subscripts);
        if (placed < offset.terms.size())
            subscripts.clear();
        result.subscripts.push_back(subscripts);
    }
    return result;
}

} // namespace socl::offload
