/* Memory that is written as one type between two accesses as another. */
#include "check.cl"

#define PUN(space, words)                                                                          \
    do {                                                                                           \
        const int i = HIDE(int, 0), j = 2 * r->zero;                                               \
        (words)[i] = 0x11112222;                                                                   \
        ((space ushort *)(words))[j] = 0x3333;                                                     \
        CHECK((words)[i] == 0x11113333);                                                           \
        (words)[i] = 0;                                                                            \
        ((space float *)(words))[j] = 1.0f;                                                        \
        (words)[i] += 1;                                                                           \
        CHECK((words)[i] == 0x3f800001);                                                           \
    } while (0)

TEST(punning_in_global_memory)
{
    PUN(global, (global uint *)&r->memory[get_global_id(0)]);
}

TEST(punning_in_local_memory)
{
    local uint words[GROUP];
    PUN(local, &words[get_local_id(0)]);
}

TEST(punning_in_private_memory)
{
    uint words[64];
    PUN(private, words);
}

typedef struct {
    float x, y;
} point;

TEST(punning_with_structure_copies)
{
    global int *words = (global int *)&r->memory[get_global_id(0)];
    const point ones = {1.0f, 1.0f};
    words[1] = 5;
    ((global point *)words)[r->zero] = ones;
    CHECK(words[1] == 0x3f800000);
}

TEST(punning_with_builtins)
{
    global uint *words = (global uint *)&r->memory[get_global_id(0)];
    const int j = r->zero;
    words[0] = 0;
    vstore_half(1.0f, j, (global half *)words);
    CHECK(words[0] == 0x3c00);
    fract(1.5f, (global float *)words + j);
    CHECK(words[0] == 0x3f800000);
}
