#include "program.h"

#include <math.h>

enum { MAX_LEVELS = 3, MAX_ACCESSES = 9, MAX_ITERATIONS = 200 };

typedef enum {
    CONSTANT,
    PARAMETER,
    GLOBAL_ID,
    LOCAL_ID,
    GROUP_ID,
    LOCAL_SIZE,
    GLOBAL_SIZE,
    VARIABLE,
    ADD,
    SUBTRACT,
    MULTIPLY,
    MULTIPLY_ADD,
    DIVIDE,
    REMAINDER,
    UNSIGNED_DIVIDE,
    UNSIGNED_REMAINDER,
    SHIFT_LEFT,
    SHIFT_RIGHT,
    UNSIGNED_SHIFT,
    AND,
    OR,
    XOR,
    LEAST,
    GREATEST,
    UNSIGNED_MIN,
    MAGNITUDE,
    TO_BYTE,
    TO_SHORT,
    SCALE,
    SCALE_DOWN,
    SELECT,
    LESS,
    AT_MOST,
    UNSIGNED_LESS,
    LONG_LESS,
    EQUAL,
    UNEQUAL,
    BOTH,
    EITHER,
    FLAG,
    OPERATION_COUNT,
} operation;

/* In `text`, # is the node's number and $ the next operand. In `operands`, e is any expression, s
 * a small or launch-wide one, and c a condition. Unsigned arithmetic makes overflow defined. */
static const struct {
    const char *text;
    const char *operands;
    int weight;
} forms[OPERATION_COUNT] = {
    [CONSTANT] = {"(#)", "", 4},
    [PARAMETER] = {"p#", "", 4},
    [GLOBAL_ID] = {"(int)get_global_id(#)", "", 10},
    [LOCAL_ID] = {"(int)get_local_id(#)", "", 2},
    [GROUP_ID] = {"(int)get_group_id(#)", "", 2},
    [LOCAL_SIZE] = {"(int)get_local_size(#)", "", 1},
    [GLOBAL_SIZE] = {"(int)get_global_size(#)", "", 1},
    [VARIABLE] = {"k#", "", 10},
    [ADD] = {"(int)((uint)$ + (uint)$)", "ee", 14},
    [SUBTRACT] = {"(int)((uint)$ - (uint)$)", "ee", 6},
    [MULTIPLY] = {"(int)((uint)$ * (uint)$)", "ee", 1},
    [MULTIPLY_ADD] = {"(int)((uint)$ * (uint)$ + (uint)$)", "ese", 10},
    [DIVIDE] = {"($ / max($, 1))", "es", 3},
    [REMAINDER] = {"($ % max($, 1))", "es", 3},
    [UNSIGNED_DIVIDE] = {"(int)((uint)$ / (uint)max($, 1))", "es", 1},
    [UNSIGNED_REMAINDER] = {"(int)((uint)$ % (uint)max($, 1))", "ee", 1},
    [SHIFT_LEFT] = {"(int)((uint)$ << $)", "es", 1},
    [SHIFT_RIGHT] = {"($ >> $)", "es", 2},
    [UNSIGNED_SHIFT] = {"(int)((uint)$ >> $)", "es", 1},
    [AND] = {"($ & $)", "es", 2},
    [OR] = {"($ | $)", "ee", 1},
    [XOR] = {"($ ^ $)", "es", 1},
    [LEAST] = {"min($, $)", "ee", 3},
    [GREATEST] = {"max($, $)", "ee", 3},
    [UNSIGNED_MIN] = {"(int)min((uint)$, (uint)$)", "ee", 1},
    [MAGNITUDE] = {"(int)abs($)", "e", 1},
    [TO_BYTE] = {"(int)(uchar)$", "e", 1},
    [TO_SHORT] = {"(int)(short)$", "e", 1},
    [SCALE] = {"(int)((float)$ * (# / 16.0f))", "e", 1},
    [SCALE_DOWN] = {"(int)floor((float)$ * (# / 16.0f))", "e", 1},
    [SELECT] = {"($ ? $ : $)", "cee", 3},
    [LESS] = {"($ < $)", "ee", 6},
    [AT_MOST] = {"($ <= $)", "ee", 3},
    [UNSIGNED_LESS] = {"((uint)$ < (uint)$)", "ee", 2},
    [LONG_LESS] = {"((ulong)$ < (ulong)$)", "ee", 1},
    [EQUAL] = {"($ == $)", "ee", 1},
    [UNEQUAL] = {"($ != $)", "ee", 1},
    [BOTH] = {"($ && $)", "cc", 2},
    [EITHER] = {"($ || $)", "cc", 2},
    [FLAG] = {"(flags[$ & 63] != 0)", "e", 0},
};

typedef struct node {
    operation op;
    int32_t number;
    const struct node *operands[3];
} node;

typedef enum { GUARD, FOR, DO_WHILE, STORE, CHOSEN_STORE, BREAK, CONTINUE, RETURN } statement_kind;

/* A loop's variable is k<level>. A chosen store goes to `data` if `test` holds. */
typedef struct statement {
    statement_kind kind;
    int level;
    const node *start, *test, *increment, *index;
    struct statement *body, *otherwise, *next;
} statement;

struct program {
    GPtrArray *parts;
    gboolean has_barrier;
    int element_size;
    statement *body;
};

/* ---- Generating ---- */

typedef struct {
    program *result;
    GRand *random;
    int variables[MAX_LEVELS]; /* those in scope */
    int variable_count;
    gboolean branches;
    const node *last_index;
} generator;

static int below(generator *g, int end)
{
    return g_rand_int_range(g->random, 0, end);
}

static operation pick(generator *g, operation first, operation last)
{
    int total = 0;
    for (operation op = first; op <= last; op++)
        total += forms[op].weight;
    operation op = first;
    for (int ticket = below(g, total); ticket >= forms[op].weight; op++)
        ticket -= forms[op].weight;
    return op;
}

static node *make(generator *g, operation op, int32_t number)
{
    node *made = g_new0(node, 1);
    g_ptr_array_add(g->result->parts, made);
    *made = (node){.op = op, .number = number};
    return made;
}

static statement *make_statement(generator *g, statement contents)
{
    statement *made = g_memdup2(&contents, sizeof contents);
    g_ptr_array_add(g->result->parts, made);
    return made;
}

static int32_t pick_number(generator *g, operation op)
{
    static const int32_t constants[] = {-3, -1, 0, 1, 1, 2, 2, 3, 4, 5, 7, 8, 12, 15, 16, 100};
    if (op == CONSTANT)
        return below(g, 40) == 0 ? INT32_MAX - below(g, 9)
                                 : constants[below(g, G_N_ELEMENTS(constants))];
    if (op == VARIABLE)
        return g->variables[below(g, g->variable_count)];
    if (op == SCALE || op == SCALE_DOWN)
        return below(g, 22) - 6;
    return op == PARAMETER ? below(g, PROGRAM_PARAMETERS) : below(g, 5) / 2;
}

static const node *generate(generator *g, char sort, int depth)
{
    operation op;
    if (sort == 's')
        op = pick(g, CONSTANT, PARAMETER);
    else if (sort == 'c' && g->branches && below(g, 4) == 0)
        op = FLAG;
    else if (sort == 'c')
        op = pick(g, LESS, depth > 1 ? EITHER : UNEQUAL);
    else if (depth <= 0 || below(g, 6) == 0)
        op = pick(g, CONSTANT, g->variable_count > 0 ? VARIABLE : GLOBAL_SIZE);
    else
        op = pick(g, ADD, g->branches && below(g, 6) > 0 ? MULTIPLY_ADD : SELECT);

    node *made = make(g, op, pick_number(g, op));
    for (int i = 0; forms[op].operands[i] != '\0'; i++)
        made->operands[i] = generate(g, forms[op].operands[i], depth - 1);
    return made;
}

static const node *combine(generator *g, operation op, const node *a, const node *b, const node *c)
{
    node *made = make(g, op, 0);
    made->operands[0] = a;
    made->operands[1] = b;
    made->operands[2] = c;
    return made;
}

/* A neighbour along one dimension, brought back into [0, extent) in one of four ways. */
static const node *generate_neighbour(generator *g, int dimension, int border, const node *extent)
{
    const node *zero = make(g, CONSTANT, 0);
    const node *step = g->variable_count > 0 && below(g, 3) == 0
                           ? make(g, VARIABLE, pick_number(g, VARIABLE))
                           : make(g, CONSTANT, below(g, 5) - 2);
    const node *at = combine(g, ADD, make(g, GLOBAL_ID, dimension), step, NULL);
    const node *last = combine(g, SUBTRACT, extent, make(g, CONSTANT, 1), NULL);
    const node *const ways[] = {
        at,
        combine(g, LEAST, combine(g, GREATEST, at, zero, NULL), last, NULL),
        combine(g, REMAINDER, combine(g, ADD, at, extent, NULL), extent, NULL),
        combine(g, SELECT, combine(g, LESS, at, zero, NULL), combine(g, SUBTRACT, zero, at, NULL),
                at),
    };
    return ways[border];
}

/* Many accesses that lie close together, so that their regions are merged. */
static void generate_stencil(generator *g, statement **end)
{
    const node *width = make(g, GLOBAL_SIZE, 0);
    const node *pitch = combine(g, ADD, width, generate(g, 's', 0), NULL);
    const int border = below(g, 4);
    for (int left = 2 + below(g, MAX_ACCESSES - 1); left > 0; left--, end = &(*end)->next) {
        const node *y = generate_neighbour(g, 1, border, make(g, GLOBAL_SIZE, 1));
        const node *index =
            combine(g, MULTIPLY_ADD, y, pitch, generate_neighbour(g, 0, border, width));
        *end = make_statement(g, (statement){STORE, .index = index});
    }
}

static statement generate_loop(generator *g, int index)
{
    statement loop = {.kind = below(g, 4) == 0 ? DO_WHILE : FOR,
                      .level = index,
                      .start = generate(g, 'e', below(g, 2))};
    const gboolean falls = below(g, 4) == 0;
    loop.increment = below(g, 5) == 0
                         ? generate(g, 'e', 0)
                         : make(g, CONSTANT, (falls ? -1 : 1) * (1 + (below(g, 5) / 2)));
    node *test = make(g, pick(g, LESS, UNEQUAL), 0);
    test->operands[falls] = make(g, VARIABLE, index);
    test->operands[!falls] = generate(g, 'e', below(g, 2));
    loop.test = test;

    g->variables[g->variable_count++] = index;
    if (below(g, 8) == 0)
        loop.increment = generate(g, 'e', 1);
    if (below(g, 4) == 0) {
        node *joined = make(g, pick(g, BOTH, EITHER), 0);
        joined->operands[0] = test;
        joined->operands[1] = generate(g, 'c', 1 + below(g, 2));
        loop.test = joined;
    }
    return loop;
}

static generator start_program(GRand *random)
{
    generator g = {.result = g_new0(program, 1), .random = random};
    g.result->parts = g_ptr_array_new_with_free_func(g_free);
    g.result->has_barrier = below(&g, 3) == 0;
    g.result->element_size = 1 << (2 * below(&g, 2));
    return g;
}

program *program_new(GRand *random)
{
    generator g = start_program(random);
    statement **end = &g.result->body;
    for (int i = 0, levels = below(&g, MAX_LEVELS + 1); i < levels; i++, end = &(*end)->body)
        *end = make_statement(&g, below(&g, 2) == 0
                                      ? generate_loop(&g, i)
                                      : (statement){.test = generate(&g, 'c', 1 + below(&g, 3))});
    if (below(&g, 4) == 0) {
        generate_stencil(&g, end);
        return g.result;
    }
    for (int left = 1 + (below(&g, 4) / 2); left > 0; left--, end = &(*end)->next)
        *end = make_statement(&g, (statement){STORE, .index = generate(&g, 'e', 1 + below(&g, 4))});
    return g.result;
}

static statement *generate_block(generator *g, int level);

static statement generate_statement(generator *g, int level)
{
    const int ticket = level < MAX_LEVELS ? below(g, 10) : 9;
    if (ticket < 2) {
        statement loop = generate_loop(g, level);
        loop.body = generate_block(g, level + 1);
        g->variable_count--;
        g->last_index = NULL;
        return loop;
    }
    statement made = {GUARD, .test = generate(g, 'c', 1 + below(g, 2))};
    if (ticket < 4) {
        const int jump = g->variable_count > 0 ? BREAK + below(g, 3) : RETURN;
        made.body = make_statement(g, (statement){.kind = (statement_kind)jump});
    } else if (ticket < 6) {
        made.body = generate_block(g, level + 1);
        made.otherwise = below(g, 2) == 0 ? generate_block(g, level + 1) : NULL;
    } else {
        /* The arms of a guard often store the same element. */
        if (!g->last_index || below(g, 2) == 0)
            g->last_index = generate(g, 'e', below(g, 3));
        made.kind = below(g, 10) == 0 ? CHOSEN_STORE : STORE;
        made.index = g->last_index;
    }
    return made;
}

static statement *generate_block(generator *g, int level)
{
    statement *first = NULL;
    statement **end = &first;
    for (int left = 1 + below(g, level < 2 ? 3 : 2); left > 0; left--, end = &(*end)->next)
        *end = make_statement(g, generate_statement(g, level));
    return first;
}

program *program_new_branching(GRand *random)
{
    generator g = start_program(random);
    g.branches = TRUE;
    g.result->body = generate_block(&g, 0);
    return g.result;
}

void program_free(program *self)
{
    g_ptr_array_unref(self->parts);
    g_free(self);
}

/* ---- Writing ---- */

static void write_text(GString *source, const char *text, int32_t number,
                       const node *const *operands)
{
    for (; *text != '\0'; text++) {
        if (*text == '#') {
            g_string_append_printf(source, "%d", number);
        } else if (*text == '$') {
            const node *operand = *operands++;
            write_text(source, forms[operand->op].text, operand->number, operand->operands);
        } else {
            g_string_append_c(source, *text);
        }
    }
}

static void write_block(GString *source, const statement *at)
{
    for (; at; at = at->next) {
        const struct {
            const char *opening, *closing;
            const node *operands[3];
        } texts[] = {
            [GUARD] = {"if ($) {\n", "}\n", {at->test}},
            [FOR] = {"for (int k# = $; $; k# += (uint)$) {\n",
                     "}\n",
                     {at->start, at->test, at->increment}},
            [DO_WHILE] = {"{ int k# = $; do {\n", "} while (k# += (uint)$, $); }\n", {at->start}},
            [STORE] = {"((element)data)[$] = 0;\n", "", {at->index}},
            [CHOSEN_STORE] = {"((element)($ ? data : other))[$] = 0;\n", "", {at->test, at->index}},
            [BREAK] = {"break;\n", "", {NULL}},
            [CONTINUE] = {"continue;\n", "", {NULL}},
            [RETURN] = {"return;\n", "", {NULL}},
        };
        write_text(source, texts[at->kind].opening, at->level, texts[at->kind].operands);
        write_block(source, at->body);
        if (at->otherwise) {
            g_string_append(source, "} else {\n");
            write_block(source, at->otherwise);
        }
        write_text(source, texts[at->kind].closing, at->level,
                   (const node *[]){at->increment, at->test});
    }
}

void program_write(const program *self, const char *name, GString *source)
{
    g_string_append_printf(source,
                           "kernel void %s(global char *data, int p0, int p1, int p2, int p3,\n"
                           "global char *other, global const int *flags) {\n"
                           "typedef global %s *element;\n",
                           name, self->element_size == 1 ? "char" : "int");
    if (self->has_barrier)
        g_string_append(source, "barrier(CLK_GLOBAL_MEM_FENCE);\n");
    write_block(source, self->body);
    g_string_append(source, "}\n");
}

/* ---- Interpreting ---- */

typedef struct {
    const program *source;
    const streamocl_range *range;
    const int32_t *parameters;
    const int32_t *flags;
    program_access_fn *report;
    void *data;
    uint64_t item[3];
    int32_t variables[MAX_LEVELS];
    int iterations;
} machine;

static int64_t evaluate_leaf(const machine *m, operation op, int32_t number)
{
    switch (op) {
    case PARAMETER:
        return m->parameters[number];
    case GLOBAL_ID:
        return (int64_t)(m->item[number] + m->range->global_offset[number]);
    case LOCAL_ID:
        return (int64_t)(m->item[number] % m->range->local_size[number]);
    case GROUP_ID:
        return (int64_t)(m->item[number] / m->range->local_size[number]);
    case LOCAL_SIZE:
        return (int64_t)m->range->local_size[number];
    case GLOBAL_SIZE:
        return (int64_t)m->range->global_size[number];
    case VARIABLE:
        return m->variables[number];
    default:
        return number;
    }
}

static int32_t evaluate(const machine *m, const node *n)
{
    if (n->op <= VARIABLE)
        return (int32_t)evaluate_leaf(m, n->op, n->number);
    const int64_t a = evaluate(m, n->operands[0]);
    const int64_t b = n->operands[1] ? evaluate(m, n->operands[1]) : 0;
    const int64_t c = n->operands[2] ? evaluate(m, n->operands[2]) : 0;
    const int64_t ua = (uint32_t)a;
    const int64_t ub = (uint32_t)b;
    const int64_t divisor = MAX(b, 1);
    const float scaled = (float)a * ((float)n->number / 16);
    const int64_t results[OPERATION_COUNT] = {
        [ADD] = a + b,
        [SUBTRACT] = a - b,
        [MULTIPLY] = a * b,
        [MULTIPLY_ADD] = (a * b) + c,
        [DIVIDE] = a / divisor,
        [REMAINDER] = a % divisor,
        [UNSIGNED_DIVIDE] = ua / divisor,
        [UNSIGNED_REMAINDER] = ua % divisor,
        [SHIFT_LEFT] = ua << (b & 31),
        [SHIFT_RIGHT] = a >> (b & 31),
        [UNSIGNED_SHIFT] = ua >> (b & 31),
        [AND] = a & b,
        [OR] = a | b,
        [XOR] = a ^ b,
        [LEAST] = MIN(a, b),
        [GREATEST] = MAX(a, b),
        [UNSIGNED_MIN] = MIN(ua, ub),
        [MAGNITUDE] = ABS(a),
        [TO_BYTE] = (uint8_t)a,
        [TO_SHORT] = (int16_t)a,
        [SCALE] = (int64_t)scaled,
        [SCALE_DOWN] = (int64_t)floorf(scaled),
        [SELECT] = a != 0 ? b : c,
        [LESS] = a < b,
        [AT_MOST] = a <= b,
        [UNSIGNED_LESS] = ua < ub,
        [LONG_LESS] = (uint64_t)a < (uint64_t)b,
        [EQUAL] = a == b,
        [UNEQUAL] = a != b,
        [BOTH] = a && b,
        [EITHER] = a || b,
        [FLAG] = m->flags[a & (PROGRAM_FLAGS - 1)] != 0,
    };
    return (int32_t)results[n->op];
}

/* How a block ends: with one of the jumps, or with STORE if it runs to its end. */
static statement_kind execute(machine *m, const statement *at);

static statement_kind execute_loop(machine *m, const statement *loop)
{
    int32_t *variable = &m->variables[loop->level];
    *variable = evaluate(m, loop->start);
    for (gboolean forced = loop->kind == DO_WHILE; forced || evaluate(m, loop->test);
         forced = FALSE) {
        const statement_kind end =
            ++m->iterations > MAX_ITERATIONS ? RETURN : execute(m, loop->body);
        if (end == RETURN || end == BREAK)
            return end == RETURN ? RETURN : STORE;
        *variable = (int32_t)((int64_t)*variable + evaluate(m, loop->increment));
    }
    return STORE;
}

static statement_kind execute(machine *m, const statement *at)
{
    const int size = m->source->element_size;
    statement_kind end = STORE;
    for (; at && end == STORE; at = at->next)
        if (at->kind == GUARD)
            end = execute(m, evaluate(m, at->test) ? at->body : at->otherwise);
        else if (at->kind == FOR || at->kind == DO_WHILE)
            end = execute_loop(m, at);
        else if (at->kind >= BREAK)
            end = at->kind;
        else if (at->kind == STORE || evaluate(m, at->test))
            m->report(m->item, (int64_t)evaluate(m, at->index) * size, size, m->data);
    return end;
}

gboolean program_run(const program *self, const streamocl_range *range,
                     const int32_t parameters[PROGRAM_PARAMETERS],
                     const int32_t flags[PROGRAM_FLAGS], program_access_fn *report, void *data)
{
    machine m = {self, range, parameters, flags, report, data, {0}, {0}, 0};
    for (m.item[2] = 0; m.item[2] < range->global_size[2]; m.item[2]++)
        for (m.item[1] = 0; m.item[1] < range->global_size[1]; m.item[1]++)
            for (m.item[0] = 0; m.item[0] < range->global_size[0]; m.item[0]++) {
                m.iterations = 0;
                execute(&m, self->body);
                if (m.iterations > MAX_ITERATIONS)
                    return FALSE;
            }
    return TRUE;
}
