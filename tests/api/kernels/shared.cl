typedef struct {
    global const int *in;
    int amount;
    global int *out;
} operands;

kernel void add(global const int *in, global int *out, int shift)
{
    out[get_global_id(0)] = in[(int)get_global_id(0) + shift] + 1;
}

kernel void add_by_structure(operands given)
{
    given.out[get_global_id(0)] = given.in[get_global_id(0)] + given.amount;
}

// These three add 1 too, if `where` holds `in`, and all of that has one value.
kernel void add_if_in_place(global const int *in, global int *out, global int *global *where)
{
    out[get_global_id(0)] = in[get_global_id(0)] + (in == where[0]);
}

kernel void add_by_union(global int *in, global int *out, global int *global *where)
{
    union {
        global int *named;
        int *any;
    } pointers[2] = {{out}, {in}};
    size_t opposite = get_global_size(0) - 1 - get_global_id(0);
    out[get_global_id(0)] = pointers[where != NULL].any[opposite] + 1;
}

kernel void add_by_generic_subscript(global int *in, global int *out, global int *global *where)
{
    int own[2] = {0, 0};
    int *subscript = where ? own : (int *)out;
    subscript[0] = get_global_size(0) - 1 - get_global_id(0);
    int index = 0;
    for (int i = 0; i < 2; i++)
        index += own[i];
    out[get_global_id(0)] = in[index] + 1;
}

typedef struct node {
    global struct node *next;
    long value;
} node;

kernel void link(global node *nodes, global node *global *head)
{
    size_t i = get_global_id(0);
    nodes[i] = (node){i + 1 < get_global_size(0) ? &nodes[i + 1] : NULL, i};
    if (i == 0)
        *head = nodes;
}

kernel void walk(global node *global *head, global long *sum)
{
    *sum = 0;
    for (global node *at = *head; at; at = at->next)
        *sum += at->value;
}

kernel void answer(global atomic_int *flags, int round)
{
    while (atomic_load_explicit(&flags[0], memory_order_acquire, memory_scope_all_devices) < round)
        ;
    atomic_store_explicit(&flags[1], round, memory_order_release, memory_scope_all_devices);
}
