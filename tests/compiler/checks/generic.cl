#include "check.cl"

global int counter = 5;
global int table[4] = {1, 2, 3, 4};
global struct {
    global int *middle;
    constant char *text;
} links = {&table[2], "text"};

constant int primes[3] = {2, 3, 5};
constant int *global chosen_prime = &primes[1];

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

TEST(a_constant_has_one_address)
{
    CHECK(chosen_prime == &primes[HIDE(int, 1)]);
}

TEST(a_pointer_past_the_end_knows_its_space)
{
    local int shared[GROUP];
    int own[2];
    int *ends[2] = {own + 2, (global int *)r->memory};
    CHECK(to_private(ends[HIDE(int, 0)]) == own + 2);
    ends[0] = shared + GROUP;
    CHECK(to_local(ends[HIDE(int, 0)]) == shared + GROUP);
}

TEST(a_store_through_a_generic_pointer_is_seen_by_name)
{
    global int *record = (global int *)r->memory + 2 * get_global_id(0);
    local int shared[2 * GROUP];
    local int *mine = shared + 2 * get_local_id(0);
    int *either = r->zero ? (int *)record : (int *)mine;
    mine[0] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    either[0] = 3;
    either[1] = mine[0] + 1;
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(mine[1] == 4);
}

TEST(each_holder_of_a_lock_keeps_what_it_saw)
{
    local atomic_int lock;
    local int count;
    local int seen[GROUP];
    atomic_init(&lock, 0);
    count = 0;
    seen[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    while (atomic_exchange(&lock, 1))
        ;
    const int ticket = count++;
    atomic_store(&lock, 0);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_inc(&seen[ticket]);
    barrier(CLK_LOCAL_MEM_FENCE);
    CHECK(seen[get_local_id(0)] == 1);
}

TEST(a_successful_exchange_leaves_what_was_expected_alone)
{
    global int *cell = (global int *)r->memory + get_global_id(0);
    CHECK(atomic_compare_exchange_strong((global atomic_int *)cell, cell + r->zero, 5));
    CHECK(*cell == 5);
}
