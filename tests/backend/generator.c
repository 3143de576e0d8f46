/* A grammar. In a rule, $ and a letter stand for an expansion of that letter's rules. */
#include "generator.h"

#include <string.h>

enum { STORE_PARTS = 12, STATEMENTS = 7, DEEPEST_STATEMENT = 3, DEEPEST_EXPRESSION = 3 };

typedef struct {
    char symbol;
    int simple; /* how many of the first rules do not lead back to the symbol */
    const char *const *rules;
} production;

#define RULES(...) ((const char *const[]){__VA_ARGS__, NULL})

// clang-format off
static const production grammar[] = {
    /* Small constants, and variables. */
    {'k', 0, RULES("1", "2", "3", "5", "8", "16", "31")},
    {'v', 0, RULES("a", "b", "c", "d")},
    {'r', 0, RULES("f", "g")},
    /* Unsigned values that the whole group shares. */
    {'u', 0, RULES("same", "(uint)n", "$ku", "in[$k]", "(same >> $k)", "(uint)get_group_id(0)")},
    /* Subscripts of `in`, up to its very ends. */
    {'i', 0, RULES("i", "i + $k", "$k * i + 1", "n - 1 - i", "words - n + i", "words - 1 - 2 * i",
                   "y * w + clamp(x - $k, 0, w - 1)", "min(x + $k, w - 1)", "max(i - $k, 0)",
                   "(x + $k) % w", "i / w", "i / $k", "i & 63", "i ^ $k", "i ^ ($u & 96)", "i >> 5", "words - 1 - (n - 1 - i) / 2",
                   "(int)(i * 0.75f)", "($b ? $k : x)", "2 * ($b ? i : n)", "get_group_id(0) * get_local_size(0) + $k + get_local_id(0)",
                   "(int)get_local_id(0) + 16 * (int)get_group_id(0)",
                   "(uint)i + $ku", "x * h + y", "t", "(uchar)(i + 200)", "(short)(i + 32700) + 32768 & 1023",
                   "abs(x - $k)", "x == 0 ? w - 1 : x - 1", "$v % words", "$u % n + i", "(size_t)y * w + x",
                   "i & ($u | 15) & 255", "2 * i - (i & ($k - 1))")},
    /* Unsigned values. */
    {'e', 9, RULES("$v", "$v", "$u", "(uint)i", "(uint)t", "in[$i]", "in[$i]", "own[$u & 7]", "v.z",
                   "($e + $e)", "($e - $e)", "($e * $e)", "($e ^ $e)", "($e >> $e)", "min($e, $e)",
                   "($e / ($e | 1))", "($e % ($u | 1))", "(uint)((int)$e / (int)($e & 255 | 2))",
                   "($c ? $e : $e)", "rotate($e, $e)", "mul_hi($e, $e)", "popcount($e)",
                   "own[$e & 7]", "(uint)convert_int_sat($f)", "(uint)(short)$e", "(uint)(wide >> $k)",
                   "(uint)((global const uchar *)in)[$i]", "(uint)((global const ushort *)in)[$i]",
                   "add_sat($e, $e)", "(uint)(((uchar)$e * $k - (char)$e) >> 2)",
                   "(uint)(min((uchar)$e + (uchar)$e, 300) ^ (char)$e << 3)", "(uint)any($q > $e)", "(x > 0 ? in[(uint)i - 1] : $e)")},
    /* Floats. */
    {'f', 3, RULES("$r", "real($v)", "(float)x", "($f + $f)", "($f * $f + $f)", "($f / $f)",
                   "sqrt(fabs($f))", "($c ? $f : $f)", "floor($f)", "sin($f)", "exp($f)",
                   "tanh($f)", "(float)((half)$f * ((global const half *)in)[$i])", "real($e)", "(float)((double)$f * 1.1)", "(float)cos((double)$f)")},
    /* Vectors. */
    {'q', 3, RULES("v", "vload4(i, in)", "vload4($u & 7, in)", "vload4($v % n, in)", "($q + $q)",
                   "($q * $e)", "$q.wzyx", "(uint4)($e, $e, $q.xw)", "($c ? $q : $q)",
                   "(uint4)(vload3(i, in + 61 * n), $e)", "select($q, $q, $q < $q)",
                   "(uint4)($e, vload3($v % n, in))",
                   "(uint4)(convert_uint3(vload3($v % n, (global const uchar *)in)), $e)",
                   "as_uint4(as_uchar16($q) + (uchar)$e)")},
    /* Conditions that the whole group shares, and any conditions. */
    {'b', 0, RULES("($u & $k)", "!($u & 1)", "n > 0")},
    {'c', 12, RULES("$b", "($v & $k)", "x < $k", "x >= w - $k", "x > $k", "x != $k", "t == 0",
                    "i < n - $k", "(uint)(x - $k) < w - 40u", "w - 2 * x > $k", "y > 0",
                    "(size_t)i + $k < $u % n", "min(x, y + 9) > $k", "max(x + $k, y) < w", "$e < $e", "$f < $f", "($c && $c)", "($c || $c)")},
    /* Statements. @ is the depth, which names loop counters, and # is the next part of `out`. */
    {'s', 14, RULES("$v = $e;", "$v += $e;", "$v ^= $e;", "$r = $f;", "v = $q;", "v.y += $e;",
                    "wide = wide * $e + $e;", "own[$e & 7] = $e;", "own[$u & 7] += $e;",
                    "PART(#)[i] += $e;", "PART(#)[$o] = $e;", "vstore4($q, i, PART(#));",
                    "((global uchar *)PART(#))[$o] = $e;", "((global ulong *)PART(#))[i] = wide;",
                    "((global half *)PART(#))[$o] = (half)($e & 255);",
                    "{\nglobal uint *p = PART(#) + 3 * i;\np[1] = $e;\np[0] = $e;\np[2] = $e;\n}", "atomic_add(PART(#) + $a, $e);",
                    "if ($c) {\n$s$s}", "if ($c) {\n$s} else {\n$s}", "if ($c) {\n$s$x\n}",
                    "for (uint j@ = 0; j@ < ($e & 3); j@++) {\n$s$l\n$v += in[j@ * n + i];\n}",
                    "for (uint j@ = 0; j@ < ($u & 3) + 1; j@++) {\n$v += j@;\n$l\n$s}",
                    "for (int j@ = i; j@ < 2 * n + $k; j@ += n) {\n$v += in[j@];\n$s}",
                    "for (int j@ = 0; j@ < n % 11 + $k; j@++)\n$v += $v * in[i * (n % 7 + 20) + j@];",
                    "{\nconst int p = $v % (words - 3);\nv.zyxw += (uint4)(in[p + 1], in[p], in[p + 3], in[p + 2]);\n}",
                    "{\nuint j@ = $e & 7;\ndo {\n$s$l\n} while (j@-- > 2 && $c);\n}",
                    "switch ($e & 3) {\ncase 0:\n$scase 1:\n$sbreak;\ndefault:\n$s}")},
    {'o', 0, RULES("2 * i", "3 * i + 1", "n - 1 - i", "x * h + y", "i ^ 1", "(i + $k) % n")},
    {'a', 0, RULES("0", "y", "($v & 3)")},
    {'l', 0, RULES("", "if ($c) break;", "if ($c) continue;", "if ($c) {\n$x\n}")},
    {'x', 0, RULES("", "goto done;")},
    /* Statements that the whole group runs together. */
    {'g', 4, RULES("$s", "$s", "EXCHANGE($v, size - 1 - t);", "EXCHANGE($v, (t + $k) % size);",
                   "if ($b) {\n$g} else {\n$g}",
                   "for (uint j@ = 0, k@ = i; j@ < ($u & 3); j@++, k@ += n) {\n$g$g$v += in[k@];\n}")},
    /* The same with sub-groups. */
    {'w', 8, RULES("$g", "SUM($v, $c, $e);", "LEAST($v, true, $e);", "SUM_BEFORE($v, $c, $e);", "XOR_UP_TO($v, $c, $e);",
                   "SUM_OF_FOUR($v, $c, $e);", "BALLOT($v, $c, $e);", "SHUFFLE($v, $e, $e);",
                   "SHUFFLE(c, $e, $u);\nif (c & 1) {\n$s}", "if ($b) {\n$w} else {\n$w}",
                   "for (uint j@ = 0; j@ < ($u & 3); j@++) {\n$w$w}")},
};
// clang-format on

typedef struct {
    GRand *random;
    GString *text;
    gboolean has_barriers;
    int stores;
} generator;

static const char *choose_rule(generator *g, char symbol, gboolean deepest)
{
    const production *p = grammar;
    while (p->symbol != symbol)
        p++;
    const int count = deepest && p->simple ? p->simple : (int)g_strv_length((char **)p->rules);
    for (;;) {
        const char *rule = p->rules[g_rand_int_range(g->random, 0, count)];
        if (g->stores == STORE_PARTS && strchr(rule, '#'))
            continue;
        if (!g->has_barriers || !strstr(rule, "goto"))
            return rule;
    }
}

static void expand(generator *g, char symbol, int statement_depth, int expression_depth)
{
    const gboolean statement = strchr("sgw", symbol) != NULL;
    const char *rule = choose_rule(g, symbol,
                                   statement ? statement_depth >= DEEPEST_STATEMENT
                                             : expression_depth >= DEEPEST_EXPRESSION);
    for (const char *c = rule; *c; c++) {
        if (*c == '$')
            expand(g, *++c, statement_depth + statement, statement ? 0 : expression_depth + 1);
        else if (*c == '@' || *c == '#')
            g_string_append_printf(g->text, "%d", *c == '@' ? statement_depth : g->stores++);
        else
            g_string_append_c(g->text, *c);
    }
    if (statement)
        g_string_append_c(g->text, '\n');
}

static char *generate(guint32 seed, char statement, const char *start, const char *declarations)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    generator g = {random, g_string_new(start), statement != 's', 0};
    g_string_append_printf(g.text,
                           "kernel void generated(global const uint *in, global uint *out, "
                           "int n)\n{\nBEGIN;\n%s",
                           declarations);
    for (int count = g_rand_int_range(random, 2, STATEMENTS + 1); count > 0; count--)
        expand(&g, statement, 0, 0);
    g_string_append(g.text, "done:\nEND;\n}\n");
    return g_string_free(g.text, FALSE);
}

char *generate_kernel(guint32 seed)
{
    return generate(seed, seed % 3 == 0 ? 'g' : 's', "#include \"generated.h\"\n", "");
}

char *generate_sub_group_kernel(guint32 seed)
{
    return generate(seed, 'w', "#include \"generated_sub_groups.h\"\nSUB_GROUP ",
                    "local bool present[256];\n");
}
