/* A work-group of 24 ends in a short sub-group wherever sub-groups are wider than 8. */
#include "check.cl"

#define LANE get_sub_group_local_id()
#define SIZE get_sub_group_size()
#define TRIANGLE(n) ((n) * ((n) - 1) / 2)

TEST(ids_cover_the_group)
{
    const uint width = get_max_sub_group_size();
    CHECK(get_sub_group_id() * width + LANE == get_local_id(0));
    CHECK(get_num_sub_groups() == (GROUP + width - 1) / width);
    CHECK(get_enqueued_num_sub_groups() == get_num_sub_groups());
    CHECK(SIZE == min(width, GROUP - get_sub_group_id() * width));
}

TEST(reductions_and_scans)
{
    const uint lane = HIDE(uint, LANE);
    CHECK(sub_group_reduce_add(lane) == TRIANGLE(SIZE));
    CHECK(sub_group_reduce_max(-(int)lane) == 0);
    CHECK(sub_group_reduce_max(-lane) == (SIZE > 1 ? UINT_MAX : 0));
    CHECK(sub_group_reduce_min((double)lane - 2) == -2);
    CHECK(sub_group_scan_inclusive_add((float)lane) == TRIANGLE(lane + 1));
    CHECK(sub_group_scan_exclusive_add((ulong)lane) == TRIANGLE(lane));
    CHECK(sub_group_scan_exclusive_min((char)lane) == (lane == 0 ? CHAR_MAX : 0));
    CHECK(sub_group_clustered_reduce_add(1, 1) == 1);
}

TEST(only_active_work_items_count)
{
    if (HIDE(uint, LANE) % 3 != 0)
        return;
    const uint active = (SIZE + 2) / 3;
    CHECK(sub_group_non_uniform_reduce_add(1) == active);
    CHECK(sub_group_non_uniform_scan_exclusive_add(1) == LANE / 3);
    CHECK(sub_group_non_uniform_reduce_logical_and(LANE + 2) == 1);
    CHECK(sub_group_ballot_bit_count(sub_group_ballot(1)) == active);
    CHECK(sub_group_ballot_find_msb(sub_group_ballot(1)) == 3 * (active - 1));
    CHECK(sub_group_non_uniform_all_equal(LANE % 3));
}

TEST(work_items_leave_a_loop_one_by_one)
{
    for (uint round = 0; round <= HIDE(uint, LANE); round++) {
        CHECK(sub_group_broadcast_first(LANE) == round);
        CHECK(sub_group_elect() == (LANE == round));
    }
}

TEST(votes)
{
    CHECK(sub_group_all(HIDE(uint, LANE) < SIZE));
    CHECK(sub_group_any(HIDE(uint, LANE) == SIZE - 1));
    CHECK(!sub_group_any(HIDE(uint, LANE) == SIZE));
    CHECK(all(sub_group_ballot(1) == (get_sub_group_lt_mask() | get_sub_group_ge_mask())));
    CHECK(sub_group_inverse_ballot(get_sub_group_eq_mask()));
}

TEST(shuffles)
{
    const uint mirror = SIZE - 1 - HIDE(uint, LANE);
    CHECK(sub_group_shuffle((double)LANE, mirror) == mirror);
    CHECK(
        all(sub_group_broadcast((short3)(LANE, 5, SIZE), SIZE - 1) == (short3)(SIZE - 1, 5, SIZE)));
    const uint before = sub_group_shuffle_up(LANE, 1);
    CHECK(LANE == 0 || before == LANE - 1);
    const uint next = sub_group_rotate(LANE, 1);
    CHECK(SIZE < get_max_sub_group_size() || next == (LANE + 1) % SIZE);
}

TEST(a_barrier_orders_memory)
{
    local uint slots[GROUP];
    local uint *own = slots + get_local_id(0) - LANE;
    own[LANE] = 1;
    for (int round = 0; round < 3; round++) {
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        const uint other = own[(LANE + 1) % SIZE];
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        own[LANE] += other;
    }
    CHECK(own[LANE] == 8);
}

TEST(a_loop_may_have_two_entries)
{
    int turns = 0;
    if (HIDE(uint, LANE) & 1)
        goto middle;
    do {
        turns += 10;
    middle:
        turns++;
    } while (turns < HIDE(int, 20));
    CHECK(sub_group_reduce_add(turns) == 22 * SIZE + SIZE / 2);
}

TEST(work_groups_collect)
{
    const uint id = HIDE(uint, get_local_id(0));
    for (uint round = 1; round < HIDE(uint, 4); round++) {
        CHECK(work_group_reduce_add(id * round) == round * TRIANGLE(GROUP));
        CHECK(work_group_scan_exclusive_add((float)id) == TRIANGLE(id));
        CHECK(work_group_scan_inclusive_max((long)id - 5) == (long)id - 5);
        CHECK(work_group_broadcast(id + round, GROUP - round) == GROUP);
    }
    CHECK(work_group_all(id + 2) && !work_group_all(id));
    CHECK(work_group_any(id == GROUP - 1) && !work_group_any(id == GROUP));
}
