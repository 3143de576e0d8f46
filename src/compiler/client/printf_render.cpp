// Formats the records that a launch left in its printf buffer (see printf.hpp).
#include "compiler/compiler.h"
#include "compiler/frontend/printf.hpp"

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/Twine.h>
#include <llvm/ADT/bit.h>
#include <llvm/Support/MathExtras.h>

#include <clocale>
#include <cstdio>
#include <optional>

using llvm::ArrayRef;
using llvm::StringRef;

namespace socl {
namespace {

struct Operand {
    PrintfOperand::Kind kind;
    ArrayRef<uint64_t> elements;
};

// %[flags][width][.precision][vN][length]conversion
struct Conversion {
    std::string layout; // flags, width and precision
    unsigned bits = 32;
    char letter = 0;
};

// Wider fields than this are not honoured.
constexpr int64_t maxField = 1 << 16;

template <typename Value> void appendFormatted(std::string &out, const std::string &format, Value v)
{
    g_autofree char *text = nullptr;
    const int length = asprintf(&text, format.c_str(), v);
    if (length >= 0)
        out.append(text, length);
    else
        text = nullptr;
}

class Formatter {
public:
    Formatter(const PrintfTable &strings, ArrayRef<Operand> record, std::string &text)
        : table(strings), operands(record), out(text)
    {
    }

    // A conversion that is malformed, or has no operand, is printed as it stands.
    void run()
    {
        const std::optional<Operand> first = takeOperand();
        format = first ? stringAt(*first, first->elements[0]) : "";
        while (!format.empty()) {
            const StringRef start = format;
            if (format.consume_front("%%")) {
                out += '%';
            } else if (format.consume_front("%")) {
                if (!convert())
                    out += start.drop_back(format.size());
            } else {
                out += format.front();
                format = format.drop_front();
            }
        }
    }

private:
    std::optional<Operand> takeOperand()
    {
        if (operands.empty())
            return std::nullopt;
        const Operand operand = operands.front();
        operands = operands.drop_front();
        return operand;
    }

    const char *stringAt(const Operand &operand, uint64_t index) const
    {
        const bool known = operand.kind == PrintfOperand::String && index < table.strings.size();
        return known ? table.strings[index].c_str() : "(null)";
    }

    StringRef takeAnyOf(StringRef characters)
    {
        const StringRef run = format.take_while([&](char c) { return characters.contains(c); });
        format = format.drop_front(run.size());
        return run;
    }

    std::optional<int64_t> takeNumber()
    {
        int64_t number = 0;
        if (format.consume_front("*")) {
            const std::optional<Operand> operand = takeOperand();
            number = operand ? static_cast<int32_t>(operand->elements[0]) : 0;
        } else if (takeAnyOf("0123456789").getAsInteger(10, number)) {
            return std::nullopt;
        }
        return std::clamp(number, -maxField, maxField);
    }

    Conversion takeConversion()
    {
        Conversion conversion;
        conversion.layout = ("%" + takeAnyOf("-+ #0")).str();
        if (const auto width = takeNumber())
            conversion.layout += std::to_string(*width);
        if (format.consume_front("."))
            if (const int64_t precision = takeNumber().value_or(0); precision >= 0)
                conversion.layout += "." + std::to_string(precision);
        if (format.consume_front("v"))
            takeAnyOf("0123456789"); // the operand knows its own length
        const StringRef length = takeAnyOf("hlzt");
        if (length == "hh")
            conversion.bits = 8;
        else if (length == "h")
            conversion.bits = 16;
        else if (!length.empty() && length != "hl")
            conversion.bits = 64;
        conversion.letter = format.empty() ? '\0' : format.front();
        format = format.substr(1);
        return conversion;
    }

    bool convert()
    {
        const Conversion conversion = takeConversion();
        if (!StringRef("diouxXfFeEgGaAcsp").contains(conversion.letter))
            return false;
        const std::optional<Operand> operand = takeOperand();
        if (!operand)
            return false;
        for (size_t i = 0; i < operand->elements.size(); i++) {
            out += i ? "," : "";
            appendElement(conversion, *operand, operand->elements[i]);
        }
        return true;
    }

    void appendElement(const Conversion &conversion, const Operand &operand, uint64_t word)
    {
        const auto &[layout, bits, letter] = conversion;
        if (StringRef("di").contains(letter))
            appendFormatted(out, layout + "lld",
                            static_cast<long long>(llvm::SignExtend64(word, bits)));
        else if (StringRef("ouxX").contains(letter))
            appendFormatted(out, layout + "ll" + letter,
                            static_cast<unsigned long long>(word & llvm::maxUIntN(bits)));
        else if (letter == 'c')
            appendFormatted(out, layout + letter, static_cast<int>(word));
        else if (letter == 's')
            appendFormatted(out, layout + letter, stringAt(operand, word));
        else if (letter == 'p')
            appendFormatted(out, layout + letter, reinterpret_cast<void *>(word));
        else
            appendFormatted(out, layout + letter, llvm::bit_cast<double>(word));
    }

    const PrintfTable &table;
    ArrayRef<Operand> operands;
    std::string &out;
    StringRef format;
};

uint32_t capacityOf(size_t bufferSize)
{
    return std::min<size_t>((bufferSize - sizeof(PrintfHeader)) / sizeof(uint64_t), INT32_MAX);
}

void renderRecords(const PrintfTable &table, ArrayRef<uint64_t> words, std::string &out)
{
    while (!words.empty() && words[0] - 1 < table.sites.size()) {
        const std::vector<PrintfOperand> &site = table.sites[words[0] - 1];
        words = words.drop_front();
        std::vector<Operand> operands;
        for (const PrintfOperand &operand : site) {
            if (words.size() < operand.elements)
                return;
            operands.push_back({operand.kind, words.take_front(operand.elements)});
            words = words.drop_front(operand.elements);
        }
        Formatter(table, operands, out).run();
    }
}

} // namespace

void renderPrintf(const PrintfTable &table, const void *buffer, size_t size, std::string &out)
{
    const auto *header = static_cast<const PrintfHeader *>(buffer);
    const ArrayRef<uint64_t> words(reinterpret_cast<const uint64_t *>(header + 1),
                                   std::min(header->usedWords, capacityOf(size)));

    // The decimal point is a full stop in whatever locale the application has chosen.
    static const locale_t plain = newlocale(LC_ALL_MASK, "C", nullptr);
    const locale_t previous = uselocale(plain);
    renderRecords(table, words, out);
    uselocale(previous);
}

} // namespace socl

void socl_printf_begin(void *buffer, size_t size)
{
    *static_cast<socl::PrintfHeader *>(buffer) = {0, socl::capacityOf(size)};
}
