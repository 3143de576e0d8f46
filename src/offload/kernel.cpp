// Every name from the C file gains an underscore, since OpenCL C reserves many more than C does.
#include "offload/kernel.hpp"

#include <glib.h>

#include <algorithm>

namespace socl::offload {
namespace {

constexpr int64_t maxPrivateElements = 4096;
constexpr int64_t maxUnrolled = 8; // iterations

// The functions that OpenCL C has too. Those for floats end in f.
constexpr const char *silentMaths =
    "(fabs|floor|ceil|trunc|round|rint|fmin|fmax|copysign|fma)f?|l{0,2}abs";
constexpr const char *reportingMaths = // which may set errno
    "(sqrt|cbrt|hypot|fmod|remainder|fdim|pow|exp|exp2|expm1|log|log2|log10|log1p|"
    "a?(sin|cos|tan)h?|atan2|erfc?|tgamma)f?";

bool isOneOf(const char *functions, const Node &call)
{
    const std::string pattern = std::string("^(") + functions + ")$";
    return call.kind == Node::Call && call.isLibraryCall &&
           g_regex_match_simple(pattern.c_str(), call.text.c_str(), G_REGEX_DEFAULT,
                                G_REGEX_MATCH_DEFAULT);
}

std::string nameOf(Type type)
{
    if (type.kind == Type::Real || type.kind == Type::Bool)
        return type.kind == Type::Bool ? "bool" : type.bits == 32 ? "float" : "double";
    return std::string(type.kind == Type::Unsigned ? "u" : "") + (type.bits == 8    ? "char"
                                                                  : type.bits == 16 ? "short"
                                                                  : type.bits == 32 ? "int"
                                                                                    : "long");
}

const Node &written(const Node &node)
{
    return node.kind == Node::Conversion ? written(node[0]) : node;
}

// Whether the loop has a few iterations, whose number is known.
bool isShort(const Scope &loop)
{
    const Polynomial counter = Polynomial::of({loop.counter});
    const auto room =
        (loop.condition.value + (counter - loop.start) * (loop.step > 0 ? 1 : -1)).constant();
    return loop.condition.kind == Condition::NotNegative && room &&
           *room / std::abs(loop.step) < maxUnrolled;
}

class Printer {
public:
    Printer(const File &source, Refusal &cause, std::string kernel)
        : file(source), refusal(cause), prefix(std::move(kernel))
    {
    }

    Kernel printNest(const Nest &nest, size_t depth)
    {
        for (const Scope &scope : nest.scopes)
            if (scope.loop && isShort(scope))
                shortLoops.insert(scope.loop);
        std::string body;
        std::vector<std::string> counts;
        for (size_t i = 0; i < depth; i++) {
            const Scope &loop = nest.scopes[nest.perfect[i]];
            std::string id =
                "(long)get_global_id(" + std::to_string(std::min<size_t>(depth - 1 - i, 2)) + ")";
            for (size_t inner = i + 1; inner + 2 < depth; inner++)
                id += " / count" + std::to_string(inner);
            if (i > 0 && i + 2 < depth) {
                id += " % count" + std::to_string(i);
                counts.push_back("long count" + std::to_string(i));
            }
            if (loop.step != 1 && loop.step != -1)
                id += " * " + std::to_string(std::abs(loop.step));
            const std::string start = operand(*loop.initialiser);
            own.insert(loop.variable);
            body +=
                "    const " + typeName(loop.variable->type) + " " + name(loop.variable) + " = ";
            if (start != "0" || loop.step < 0)
                body += start + (loop.step > 0 ? " + " : " - ");
            body += id + ";\n";
        }
        for (const Variable *variable : nest.assigned)
            if (own.insert(variable).second)
                body += "    " + typeName(variable->type) + " " + name(variable) + ";\n";
        body += statements((*nest.scopes[nest.perfect[depth - 1]].loop)[3], "    ");

        std::vector<std::string> parameters;
        for (const Variable *array : nest.arrays) {
            const bool isWritten =
                std::any_of(nest.accesses.begin(), nest.accesses.end(), [&](const Access &access) {
                    return access.array == array && access.writes;
                });
            parameters.push_back(std::string(isWritten ? "global " : "global const ") +
                                 storedName(array->type) + " *" + name(array) + ", long " +
                                 name(array) + "offset");
        }
        for (const Variable *array : nest.arrays)
            for (size_t i = 1; i < array->extents.size(); i++)
                parameters.push_back("long " + name(array) + "extent" + std::to_string(i));
        for (const Variable *scalar : scalars)
            parameters.push_back(storedName(scalar->type) + " " + name(scalar));
        parameters.insert(parameters.end(), counts.begin(), counts.end());

        // With a digest in the name, a binary of other kernels is not mistaken for this one.
        const std::string rest = "(\n    " + join(parameters, ",\n    ") + ")\n{\n" + body + "}\n";
        g_autofree char *digest =
            g_compute_checksum_for_string(G_CHECKSUM_SHA256, (functions + rest).c_str(), -1);
        const std::string kernel = prefix + "_" + std::string(digest, 8);
        return {kernel, functions + "kernel void " + kernel + rest, scalars, usesDouble};
    }

    std::string statement(const Node &node, const std::string &indent)
    {
        switch (node.kind) {
        case Node::Block:
            return indent + "{\n" + statements(node, indent + "    ") + indent + "}\n";
        case Node::Declarations:
            return statements(node, indent);
        case Node::If:
            return indent + "if (" + expression(node[0]) + ")" + choices(node, indent);
        case Node::For:
        case Node::Do:
            return loop(node, indent);
        case Node::Break:
            return indent + "break;\n";
        case Node::Continue:
            return indent + (loops > 0 ? "continue;\n" : "return;\n");
        case Node::Return:
            if (callers.empty())
                refuse(node, "a return may end the loop, so its iterations are not independent");
            return indent + "return " + expression(node[0]) + ";\n";
        default:
            return indent + expression(node) + ";\n";
        }
    }

private:
    void refuse(const Node &node, const std::string &cause)
    {
        if (callers.empty())
            refusal.because(node, cause);
        else
            refusal.because(*callers[0],
                            "in the function '" + callers.back()->text + "': " + cause);
    }

    std::string typeName(Type type)
    {
        usesDouble |= type == Type{Type::Real, 64};
        return nameOf(type);
    }

    std::string storedName(Type type) { return type.kind == Type::Bool ? "uchar" : typeName(type); }

    const std::string &name(const Variable *variable)
    {
        std::string &known = names[variable];
        const std::string stem = variable->name[0] == '_' ? "v" + variable->name : variable->name;
        for (int copy = 1; known.empty(); copy++) {
            const std::string candidate = stem + (copy > 1 ? std::to_string(copy) : "") + "_";
            if (taken.insert(candidate).second)
                known = candidate;
        }
        return known;
    }

    // ---- Statements ----

    std::string statements(const Node &node, const std::string &indent)
    {
        if (node.kind != Node::Block && node.kind != Node::Declarations)
            return statement(node, indent);
        std::string text;
        for (const Node &child : node.children)
            text += statement(child, indent);
        return text;
    }

    std::string braced(const Node &node, const std::string &indent)
    {
        return " {\n" + statements(node, indent + "    ") + indent + "}";
    }

    std::string choices(const Node &node, const std::string &indent)
    {
        const std::string then = braced(node[1], indent);
        return then + (node[2].kind == Node::Empty ? "" : " else" + braced(node[2], indent)) + "\n";
    }

    std::string loop(const Node &node, const std::string &indent)
    {
        if (node.kind == Node::For && node[0].kind == Node::Declarations &&
            node[0].children.size() != 1) {
            Node rest = node;
            rest.children[0] = {};
            const std::string start = statements(node[0], indent + "    ");
            return indent + "{\n" + start + loop(rest, indent + "    ") + indent + "}\n";
        }
        const Node &body = node[node.kind == Node::For ? 3 : 0];
        const bool isInnermost = !body.contains(
            [](const Node &inner) { return inner.kind == Node::For || inner.kind == Node::Do; });
        // PoCL 7.1 crashes on some loops that are unrolled four times.
        const char *hint = shortLoops.count(&node) ? "#pragma unroll\n" : "#pragma unroll 2\n";
        std::string text = (isInnermost ? indent + hint : "") + indent;
        loops++;
        if (node.kind == Node::Do) {
            text += "do" + braced(body, indent);
            text += " while (" + expression(node[1]) + ");";
        } else {
            text += "for (" + expression(node[0].kind == Node::Declarations ? node[0][0] : node[0]);
            text += "; " + expression(node[1]);
            text += "; " + expression(node[2]) + ")";
            text += braced(body, indent);
        }
        loops--;
        return text + "\n";
    }

    std::string declaration(const Node &node)
    {
        const Variable &variable = *node.variable;
        own.insert(&variable);
        std::string text = typeName(variable.type) + " " + name(&variable);
        int64_t elements = 1;
        for (const int64_t extent : variable.extents) {
            text += "[" + std::to_string(extent) + "]";
            elements = std::min(elements * std::min(extent, maxPrivateElements + 1),
                                maxPrivateElements + 1);
        }
        if (variable.type.kind == Type::Other || variable.isStatic || elements == 0)
            refuse(node,
                   "a kernel cannot declare '" + variable.name + "', which is " +
                       (variable.isStatic ? "static" : "of type '" + variable.declared + "'"));
        if (elements > maxPrivateElements)
            refuse(node,
                   "'" + variable.name + "' has more than 4096 elements, too many for a work-item");
        return node[0].kind == Node::Empty ? text : text + " = " + expression(node[0]);
    }

    // ---- Expressions ----

    std::string operand(const Node &node)
    {
        const Node::Kind kind = written(node).kind;
        const bool isPrimary = kind == Node::Constant || kind == Node::Name ||
                               kind == Node::Subscript || kind == Node::Parentheses ||
                               kind == Node::Call;
        return isPrimary ? expression(node) : "(" + expression(node) + ")";
    }

    // Under -fwrapv signed arithmetic is done as unsigned, since OpenCL C's must not overflow.
    bool wraps(Type type, const std::string &op) const
    {
        return file.signedWraps && type.kind == Type::Signed && type.bits >= 32 &&
               op.find_first_of("+-*") == 0;
    }

    static std::string asUnsigned(Type type, const std::string &value)
    {
        return "(u" + nameOf(type) + ")" + value;
    }

    static std::string asSigned(Type type, const std::string &value)
    {
        return "(" + nameOf(type) + ")(" + value + ")";
    }

    void use(const Node &node, const Variable &variable)
    {
        if (variable.type.kind == Type::Other)
            refuse(node, "a kernel cannot use '" + variable.name + "', which is of type '" +
                             variable.declared + "'");
        if (!callers.empty() && !own.count(&variable))
            refuse(node, "it uses the global variable '" + variable.name + "'");
    }

    std::string scalar(const Node &node)
    {
        use(node, *node.variable);
        if (node.variable->isArray())
            refuse(node, "'" + node.variable->name +
                             "' is used as a pointer, and not with all its subscripts");
        if (!own.count(node.variable) &&
            std::find(scalars.begin(), scalars.end(), node.variable) == scalars.end())
            scalars.push_back(node.variable);
        return name(node.variable);
    }

    std::string element(const Node &node)
    {
        std::vector<const Node *> indices;
        const Node &root = node.root(indices);
        if (root.kind != Node::Name) {
            refuse(node, root.kind == Node::Other
                             ? "a kernel cannot use " + root.text
                             : "an array is reached through an expression, and not by its name");
            return "";
        }
        use(node, *root.variable);
        if (indices.size() != root.variable->extents.size())
            return scalar(root);
        const std::string array = name(root.variable);
        std::string text;
        if (own.count(root.variable)) {
            for (const Node *index : indices)
                text += "[" + expression(*index) + "]";
            return array + text;
        }
        text = operand(*indices[0]);
        for (size_t i = 1; i < indices.size(); i++) {
            text = i > 1 ? "(" + text.append(")") : text;
            text.append(" * ").append(array).append("extent").append(std::to_string(i));
            text += " + " + operand(*indices[i]);
        }
        return array + "[" + array + "offset + " + text + "]";
    }

    std::string list(const Node &node)
    {
        std::vector<std::string> parts;
        for (const Node &child : node.children)
            if (node.kind == Node::List) {
                parts.push_back(child.kind == Node::Empty ? "0" : expression(child));
            } else { // OpenCL C's functions are overloaded
                const bool converts = child.kind == Node::Conversion;
                parts.push_back(converts ? "(" + typeName(child.type) + ")" + operand(child)
                                         : expression(child));
            }
        return join(parts, ", ");
    }

    void define(const Node &call, const std::string &as)
    {
        const Function &function = *call.callee;
        if (std::any_of(callers.begin(), callers.end(),
                        [&](const Node *other) { return other->callee == &function; }))
            refuse(call, "it is recursive");
        if (!defined.insert(&function).second)
            return;
        callers.push_back(&call);
        std::vector<std::string> parameters;
        for (const Variable *parameter : function.parameters) {
            own.insert(parameter);
            parameters.push_back(typeName(parameter->type) + " " + name(parameter));
        }
        const std::string body = statements(function.body, "    ");
        functions += typeName(function.result) + " " + as + "(" +
                     (parameters.empty() ? "void" : join(parameters, ", ")) + ")\n{\n" + body +
                     "}\n\n";
        callers.pop_back();
    }

    std::string call(const Node &node)
    {
        const auto isNumber = [](const Node &part) { return part.type.kind != Type::Other; };
        if (!isMathsCall(node) && !node.callee) {
            refuse(node, "the call to '" + node.text +
                             "' is unknown: a kernel can call maths functions, and functions that "
                             "this file defines");
            return "";
        }
        if (!isNumber(node) || !std::all_of(node.children.begin(), node.children.end(), isNumber)) {
            refuse(node, "the call to '" + node.text + "' does not take and return only numbers");
            return "";
        }
        if (file.observesErrno && isOneOf(reportingMaths, node))
            refuse(node, "'" + node.text +
                             "' would not set errno, which this file uses; pass -fno-math-errno if "
                             "that is no matter");
        std::string function = node.text;
        if (node.callee)
            define(node, function = prefix + "_calls_" + node.text);
        else if (node.type.isInteger())
            function = "(" + typeName(node.type) + ")abs";
        else if (node.type.bits == 32)
            function.pop_back();
        return function + "(" + list(node) + ")";
    }

    std::string assignment(const Node &node)
    {
        const Node &target = node[0].bare();
        if (target.type.kind == Type::Bool &&
            (target.kind == Node::Subscript || node.kind == Node::Increment))
            refuse(node, "a kernel cannot change an array of _Bool, or increment a _Bool");
        if (node.kind == Node::Increment && target.type.kind == Type::Real)
            refuse(node, "OpenCL C has no " + node.text + " for floating-point numbers");
        const std::string left = expression(node[0]);
        if (node.kind == Node::Increment && wraps(node.type, node.text)) {
            const std::string step = asUnsigned(node.type, node.text == "++" ? "1" : "-1");
            const std::string after = "(" + left + " += " + step + ")";
            return node.isPostfix ? asSigned(node.type, after + " - " + step) : after;
        }
        if (node.kind == Node::Increment)
            return node.isPostfix ? left + node.text : node.text + left;
        if (wraps(node[1].type, node.text))
            return left + " " + node.text + " " + asUnsigned(node[1].type, operand(node[1]));
        return left + " " + node.text + " " + expression(node[1]);
    }

    std::string compose(const Node &node)
    {
        std::string text;
        switch (node.kind) {
        case Node::Constant:
            return printConstant(node);
        case Node::Name:
            return scalar(node);
        case Node::Subscript:
            return element(node);
        case Node::Parentheses:
            return "(" + expression(node[0]) + ")";
        case Node::Conversion:
            return expression(node[0]);
        case Node::Cast:
            return "(" + typeName(node.type) + ")" + operand(node[0]);
        case Node::Unary:
            if (node.text == "&")
                refuse(node, "a kernel cannot take an address");
            if (wraps(node.type, node.text))
                return asSigned(node.type, node.text + asUnsigned(node.type, operand(node[0])));
            return node.text + operand(node[0]);
        case Node::Increment:
        case Node::Assignment:
            return assignment(node);
        case Node::Binary:
            if (wraps(node.type, node.text)) {
                text = asUnsigned(node.type, operand(node[0]));
                return asSigned(node.type, text + " " + node.text + " " + operand(node[1]));
            }
            text = expression(node[0]) + (node.text == "," ? "" : " ");
            return text + node.text + " " + expression(node[1]);
        case Node::Conditional: // whose condition must be an integer in OpenCL C
            text =
                node[0].type.kind == Type::Real ? operand(node[0]) + " != 0" : expression(node[0]);
            text += " ? " + expression(node[1]);
            return text + " : " + expression(node[2]);
        case Node::Call:
            return call(node);
        case Node::List:
            return "{" + (node.children.empty() ? "0" : list(node)) + "}";
        case Node::Declaration:
            return declaration(node);
        case Node::Other:
            refuse(node, "a kernel cannot use " + node.text);
            return "";
        default:
            return "";
        }
    }

    std::string expression(const Node &node)
    {
        std::string text = compose(node);
        typeName(node.type);
        if (node.type.kind == Type::Other && node.kind != Node::Empty && node.kind != Node::List &&
            node.kind != Node::Declaration)
            refuse(node,
                   "a kernel has no type for this expression, only integers, float and double");
        return text;
    }

    const File &file;
    Refusal &refusal;
    const std::string prefix;
    std::set<const Variable *> own; // of a work-item
    std::vector<const Variable *> scalars;
    std::map<const Variable *, std::string> names;
    std::set<std::string> taken;
    std::vector<const Node *> callers;
    std::set<const Function *> defined;
    std::set<const Node *> shortLoops;
    std::string functions;
    unsigned loops = 0;
    bool usesDouble = false;
};

} // namespace

void checkPrintable(const File &file, const Node &loop, Refusal &refusal)
{
    Printer(file, refusal, "").statement(loop, "");
}

Kernel printKernel(const File &file, const Nest &nest, size_t depth, const std::string &name)
{
    Refusal none;
    return Printer(file, none, name).printNest(nest, depth);
}

std::string printKernelsHeading(bool usesDouble)
{
    return std::string("/* Made by streamocl offload. Each operation rounds, as it does in C. */\n"
                       "#pragma OPENCL FP_CONTRACT OFF\n") +
           (usesDouble
                ? "#ifndef cl_khr_fp64\n#error \"these kernels need double precision\"\n#endif\n"
                  "#pragma OPENCL EXTENSION cl_khr_fp64 : enable\n"
                : "");
}

bool isMathsCall(const Node &node)
{
    return isOneOf(silentMaths, node) || isOneOf(reportingMaths, node);
}

std::string printConstant(const Node &constant)
{
    const Type type = constant.type;
    const std::string suffix = type.bits == 64 ? "L" : "";
    std::string text = std::to_string(constant.value) + suffix;
    if (type.kind == Type::Real && constant.text.find('n') != std::string::npos)
        return "((" + nameOf(type) + ")" + (constant.text[0] == '-' ? "-" : "") +
               (constant.text.back() == 'f' ? "INFINITY)" : "NAN)");
    if (type.kind == Type::Real)
        text = constant.text + (type.bits == 32 ? "f" : "");
    else if (type.kind == Type::Unsigned && type.bits >= 32)
        text = std::to_string(static_cast<uint64_t>(constant.value)) + "U" + suffix;
    else if (constant.value == (type.bits == 64 ? INT64_MIN : INT32_MIN)) // it has no literal
        text = std::to_string(constant.value + 1) + suffix + " - 1";
    return text[0] == '-' ? "(" + text + ")" : text;
}

} // namespace socl::offload
