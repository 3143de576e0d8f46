/* Each work-item writes FACTS numbers about itself, at its place in the range. */
#define FACTS 8

kernel void describe(global int *facts)
{
    global int *own = facts + FACTS * get_global_linear_id();
    own[0] = get_global_id(0) + 100 * get_global_id(1);
    own[1] = get_local_id(0) + 100 * get_local_id(1);
    own[2] = get_local_size(0) + 100 * get_local_size(1);
    own[3] = get_enqueued_local_size(0) + 100 * get_num_groups(1);
    own[4] = get_local_linear_id();
    barrier(CLK_GLOBAL_MEM_FENCE);
#ifdef COLLECTS
    own[5] = sub_group_scan_exclusive_add(1);
    own[6] = work_group_scan_exclusive_add(1);
    own[7] = work_group_reduce_add(1);
#endif
}

kernel void count(global int *facts)
{
    facts[get_global_id(0)] += get_global_size(0);
}

__attribute__((intel_reqd_sub_group_size(WIDTH))) kernel void required(global int *facts)
{
    facts[get_global_id(0)] = sub_group_reduce_add(1);
}
