#include "check.cl"

global int counter = 5;
global int table[4] = {1, 2, 3, 4};
global struct {
    global int *middle;
    constant char *text;
} links = {&table[2], "text"};

void add(int *to, int amount)
{
    *to += amount;
}

TEST(one_function_serves_all_spaces)
{
    local int shared[GROUP];
    int own = 1;
    global int *outer = (global int *)r->memory + get_global_id(0);
    shared[get_local_id(0)] = 2;
    add(&own, 10);
    add(&shared[get_local_id(0)], 10);
    add(outer, 10);
    CHECK(own == 11 && shared[get_local_id(0)] == 12 && *outer == 10);
}

TEST(a_pointer_in_memory_knows_its_space)
{
    local int shared[GROUP];
    int own = 0;
    global int *outer = (global int *)r->memory + get_global_id(0);
    int *choices[3] = {&own, &shared[get_local_id(0)], outer};
    const int which = HIDE(int, get_local_id(0) % 3);
    int *chosen = choices[which];
    *chosen = 7;
    CHECK((to_private(chosen) != NULL) == (which == 0));
    CHECK((to_local(chosen) != NULL) == (which == 1));
    CHECK(to_global(chosen) == (which == 2 ? outer : NULL));
    CHECK((which == 0 ? own : which == 1 ? shared[get_local_id(0)] : *outer) == 7);
    CHECK(which != 1 || get_fence(chosen) == CLK_LOCAL_MEM_FENCE);
}

TEST(variables_have_their_initial_values)
{
    static global int calls;
    CHECK(counter == 5 && *links.middle == 3 && links.middle == table + 2 && links.text[3] == 't');
    CHECK(atomic_inc(&calls) < 2 * GROUP);
}

TEST(floats_are_updated_atomically)
{
    local atomic_float sum;
    local atomic_float least;
    atomic_init(&sum, 0);
    atomic_init(&least, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_fetch_add(&sum, 0.5f);
    atomic_fetch_min(&least, -(float)get_local_id(0));
    global atomic_float *total = (global atomic_float *)r->memory + get_group_id(0);
    atomic_fetch_sub(total, 2.0f);
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
    CHECK(atomic_load(&sum) == GROUP / 2 && atomic_load(&least) == 1 - GROUP);
    CHECK(atomic_load(total) == -2 * GROUP);
}
