/* Dead store elimination, for whole transfers. A release of the target, or a command that is sure
 * to overwrite it, kills the bytes of a write, copy or fill that nothing has read by then:
 *
 *     fill(sums, 0)
 *     launch(sums[i] = a[i] + b[i])      ->      launch(sums[i] = a[i] + b[i]) */
#include "lldg/passes.h"

typedef enum { UNTOUCHED, READ, KILLED } fate;

static socl_interval addresses_of(const socl_binding *binding)
{
    return (socl_interval){(int64_t)binding->address, (int64_t)(binding->address + binding->size)};
}

static uint64_t bytes_of(const socl_transfer_work *work)
{
    return (uint64_t)work->size[0] * work->size[1] * work->size[2];
}

/* Whether `node` stores all of `bytes` through `binding`, one of its own that it may write. */
static gboolean overwrites(const socl_node *node, const socl_binding *binding, socl_interval bytes)
{
    socl_interval reached = addresses_of(binding);
    if (bytes.begin < reached.begin || bytes.end > reached.end)
        return FALSE;
    const socl_kernel_work *work = node->kernel;
    if (work == NULL)
        return bytes_of(node->transfer) == binding->size;
    return socl_relations_overwrites(work->relations, work->range, work->arguments, binding->arg,
                                     bytes.begin - reached.begin, bytes.end - reached.begin);
}

/* Another allocation at the same addresses starts with no contents, so it does not count. */
static fate fate_in(const socl_node *node, const socl_binding *target)
{
    socl_binding room[2];
    const socl_binding *bindings;
    uint32_t count = socl_node_bindings(node, room, &bindings);
    socl_interval bytes = addresses_of(target);
    fate found = UNTOUCHED;
    for (const socl_binding *binding = bindings; binding < bindings + count; binding++) {
        gboolean is_other =
            binding->allocation != NULL && binding->allocation != target->allocation;
        if (is_other || !socl_overlap(addresses_of(binding), bytes))
            continue;
        if (binding->mode & SOCL_READ)
            return READ;
        if ((binding->mode & SOCL_WRITE) && overwrites(node, binding, bytes))
            found = KILLED;
    }
    return found;
}

/* A command that reads the bytes has an edge from `node`, and so cannot have finished. Those that
 * were issued before `node` have no such edge, and their work may be gone. */
static gboolean is_dead(const socl_node *node, socl_node *const *later, uint32_t later_count)
{
    socl_binding room[2];
    const socl_binding *target;
    socl_node_bindings(node, room, &target);
    /* Read first: whatever uses the allocation was submitted before its release. */
    gboolean released = target->allocation->released;
    for (const socl_node *next = node->newer; next != NULL; next = next->newer) {
        if (later_count != 0 && next == *later) {
            later++;
            later_count--;
        } else if (next->issued) {
            continue;
        }
        fate found = next->dead ? UNTOUCHED : fate_in(next, target);
        if (found != UNTOUCHED)
            return found == KILLED;
    }
    return released;
}

uint64_t socl_drop_dead_transfers(socl_node *const *nodes, uint32_t count)
{
    uint64_t saved = 0;
    for (uint32_t n = count; n-- > 0;) {
        socl_node *node = nodes[n];
        const socl_transfer_work *work = node->transfer;
        if (work == NULL || work->target_allocation == NULL || socl_node_is_serial(node))
            continue;
        node->dead = is_dead(node, &nodes[n + 1], count - n - 1);
        saved += node->dead ? bytes_of(work) : 0;
    }
    return saved;
}
