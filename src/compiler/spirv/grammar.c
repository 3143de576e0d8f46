#include "compiler/spirv/grammar.h"

#include <glib.h>
#include <stdlib.h>

typedef struct {
    uint16_t first; /* opcode */
    uint16_t last;
    const char *operands;
} row;

/* clang-format off */
static const row rows[] = {
    /* Debug information, and what a module declares. */
    {0, 0, ""}, {1, 1, "tr"}, {2, 2, "s"}, {3, 3, "ll+"}, {4, 4, "s"}, {5, 5, "is"}, {6, 6, "ils"},
    {7, 7, "rs"}, {8, 8, "ill"}, {10, 10, "s"}, {11, 11, "rs"}, {12, 12, "tril+"}, {14, 14, "ll"},
    {15, 15, "lis*"}, {16, 16, "il+"}, {17, 17, "l"},
    /* Types and constants. */
    {19, 20, "r"}, {21, 21, "rll"}, {22, 22, "rl"}, {23, 23, "ril"}, {25, 25, "rillllll+"},
    {26, 26, "r"}, {27, 27, "ri"}, {28, 28, "rii"}, {30, 30, "r*"}, {31, 31, "rs"}, {32, 32, "rli"},
    {33, 33, "ri*"}, {34, 34, "r"}, {39, 39, "il"}, {41, 42, "tr"}, {43, 43, "trl+"},
    {44, 44, "tr*"}, {45, 45, "trlll"}, {46, 46, "tr"}, {48, 49, "tr"}, {50, 50, "trl+"},
    {51, 51, "tr*"}, {52, 52, "trli+"},
    /* Functions, memory and decorations. */
    {54, 54, "trli"}, {55, 55, "tr"}, {56, 56, ""}, {57, 57, "tri*"}, {59, 59, "trl*"},
    {61, 61, "tri+"}, {62, 63, "ii+"}, {64, 64, "iii+"}, {65, 66, "tri*"}, {67, 67, "trii*"},
    {69, 69, "tri"}, {70, 70, "trii*"}, {71, 71, "il+"}, {72, 72, "ill+"}, {73, 73, "r"},
    {74, 74, "i*"}, {75, 75, "i+"},
    /* Composites and images. */
    {77, 77, "trii"}, {78, 78, "triii"}, {79, 79, "trii+"}, {80, 80, "tr*"}, {81, 81, "tri+"},
    {82, 82, "trii+"}, {83, 83, "tri"}, {86, 86, "trii"}, {88, 88, "triil*"}, {98, 98, "trii+"},
    {99, 99, "iii+"}, {100, 102, "tri"}, {103, 103, "trii"}, {104, 104, "tri"},
    /* Conversions, arithmetic, comparisons and bits. */
    {109, 115, "tri"}, {117, 122, "tri"}, {123, 123, "tril"}, {124, 124, "tri"}, {126, 127, "tri"},
    {128, 142, "trii"}, {148, 152, "trii"}, {154, 160, "tri"}, {161, 167, "trii"}, {168, 168, "tri"},
    {169, 169, "triii"}, {170, 191, "trii"}, {194, 199, "trii"}, {200, 200, "tri"},
    {201, 201, "triiii"}, {202, 203, "triii"}, {204, 205, "tri"},
    /* Barriers and atomics. */
    {224, 224, "iii"}, {225, 225, "ii"}, {227, 227, "triii"}, {228, 228, "iiii"},
    {229, 229, "triiii"}, {230, 231, "triiiiii"}, {232, 233, "triii"}, {234, 242, "triiii"},
    /* Control flow. */
    {245, 245, "tr*"}, {246, 246, "iil+"}, {247, 247, "il"}, {248, 248, "r"}, {249, 249, "i"},
    {250, 250, "iii+"}, {251, 251, "ii+"}, {253, 253, ""}, {254, 254, "i"}, {255, 255, ""},
    {256, 257, "il"},
    /* Groups. */
    {259, 259, "triiiiii"}, {260, 260, "iii"}, {261, 262, "trii"}, {263, 263, "triii"},
    {264, 271, "trili"},
    /* The rest of version 1.0, and what 1.1 and 1.2 add. */
    {317, 317, ""}, {318, 318, "triii"}, {319, 319, "iii"}, {321, 321, "tri"}, {330, 330, "s"},
    {331, 332, "il*"},
    /* Version 1.3: non-uniform groups. */
    {333, 333, "tri"}, {334, 336, "trii"}, {337, 337, "triii"}, {338, 340, "trii"},
    {341, 341, "triii"}, {342, 342, "trili"}, {343, 344, "trii"}, {345, 348, "triii"},
    {349, 364, "trili*"},
    /* Version 1.4. */
    {400, 400, "tri"}, {401, 403, "trii"},
    /* Extensions. */
    {4431, 4431, "triii*"}, {4450, 4452, "trii+"}, {4453, 4455, "triii+"}, {5571, 5571, "trii"},
    {5572, 5573, "triii"}, {5574, 5574, "trii"}, {5575, 5575, "tri"}, {5576, 5576, "ii"},
    {5614, 5615, "triiii"}, {5630, 5630, "i"}, {5631, 5631, "trii"}, {5632, 5632, "ils+"},
    {5633, 5633, "ills+"}, {5887, 5887, "+"}, {5911, 5913, "r*"}, {6035, 6035, "triiii"},
    {6401, 6408, "trili"},
};
/* clang-format on */

static int compare(const void *key, const void *element)
{
    const uint32_t opcode = *(const uint32_t *)key;
    const row *range = element;
    return (opcode > range->last) - (opcode < range->first);
}

const char *socl_spirv_operands(uint32_t opcode)
{
    const row *found = bsearch(&opcode, rows, G_N_ELEMENTS(rows), sizeof *rows, compare);
    return found ? found->operands : NULL;
}
