/* Lines up the work-items of a loop's members, so that those which share a cell run together.
 * Members with narrower cells run several work-items for each fused one. Those with one dimension
 * are laid along the rows of the others:
 *
 *     a[y * 400 + x] on floats, over 400 x 300     4 copies
 *     a[i] on float4, over 30,000                  i = 100 y + x         ->    over 100 x 300 */
#include "lldg/passes/legality.h"

/* With more copies, a member's neighbouring work-items lie too far apart for contiguous loads. */
enum { MOST_COPIES = 8, MOST_TIES = 4 * SOCL_MAX_MEMBERS };

/* A use, and the first use that writes the same cells. */
typedef struct {
    const socl_use *use;
    const socl_use *leader;
} tie;

static int64_t gcd(int64_t a, int64_t b)
{
    return b == 0 ? a : gcd(b, a % b);
}

/* Returns how many there are, or -1. */
static int find_ties(const socl_rewrite *rewrite, socl_set members, tie *ties)
{
    const socl_use *leaders[MOST_TIES];
    int leader_count = 0;
    int count = 0;
    for (int pass = 0; pass < 2; pass++) {
        SOCL_FOR_EACH (member, members) {
            SOCL_FOR_EACH_USE (use, &rewrite->commands[member]) {
                int l = 0;
                while (l < leader_count &&
                       (!socl_has_cells(use) || socl_cell_base(use) != socl_cell_base(leaders[l])))
                    l++;
                if (MAX(leader_count, count) == MOST_TIES)
                    return -1;
                if (pass == 0 && l == leader_count && socl_has_cells(use) && socl_writes(use))
                    leaders[leader_count++] = use;
                else if (pass == 1 && l < leader_count)
                    ties[count++] = (tie){use, leaders[l]};
            }
        }
    }
    return count;
}

/* Gives the command of `to` its copies, and may multiply those of the `known` ones to that end. */
static void pass_copies(const socl_use *from, const socl_use *to, socl_set known, int64_t *copies)
{
    int64_t bytes = copies[from->command] * from->strides[0];
    int64_t factor = to->strides[0] / gcd(bytes, to->strides[0]);
    SOCL_FOR_EACH (member, known)
        copies[member] = MIN(copies[member] * factor, MOST_COPIES + 1);
    copies[to->command] = MIN(bytes * factor / to->strides[0], MOST_COPIES + 1);
}

static gboolean find_copies(socl_set members, const tie *ties, int count, int64_t *copies)
{
    for (socl_set left = members; left != 0;) {
        socl_set known = SOCL_ONLY(socl_last_of(left));
        copies[socl_last_of(left)] = 1;
        for (socl_set before = 0; before != known;) {
            before = known;
            for (const tie *at = ties + count; at-- > ties;) {
                gboolean knows_leader = (known & SOCL_ONLY(at->leader->command)) != 0;
                if (knows_leader == ((known & SOCL_ONLY(at->use->command)) != 0))
                    continue;
                const socl_use *to = knows_leader ? at->use : at->leader;
                pass_copies(knows_leader ? at->leader : at->use, to, known, copies);
                known |= SOCL_ONLY(to->command);
            }
        }
        left &= ~known;
    }
    for (const tie *at = ties; at < ties + count; at++) {
        int64_t bytes = copies[at->use->command] * at->use->strides[0];
        if (copies[at->use->command] > MOST_COPIES || bytes > SOCL_MAX_CELL_BYTES ||
            bytes != copies[at->leader->command] * at->leader->strides[0])
            return FALSE;
    }
    return TRUE;
}

/* Where a member with one dimension shares cells with one that has rows, those fix the inner sizes.
 */
static gboolean fix_sizes(const tie *ties, int count, socl_geometry *geometry)
{
    for (const tie *at = ties; at < ties + count; at++) {
        const socl_use *rows = at->use;
        gboolean meets_line = FALSE;
        for (const tie *other = ties; rows->strides[1] != 0 && other < ties + count; other++)
            meets_line |= other->leader == at->leader && other->use->strides[1] == 0;
        int64_t unit = geometry->copies[rows->command] * rows->strides[0];
        for (uint32_t d = 0; meets_line && d + 1 < geometry->rank; unit = rows->strides[++d]) {
            uint64_t size = (uint64_t)(rows->strides[d + 1] / unit);
            if (rows->strides[d + 1] % unit != 0 ||
                (geometry->size[d] != 0 && geometry->size[d] != size))
                return FALSE;
            geometry->size[d] = size;
        }
    }
    return TRUE;
}

static gboolean find_sizes(const socl_rewrite *rewrite, socl_set members, socl_geometry *geometry)
{
    uint64_t needed[3] = {1, 1, 1};
    uint32_t last = geometry->rank - 1;
    uint64_t inner = MAX(geometry->size[0], 1) * MAX(geometry->size[1], 1);
    SOCL_FOR_EACH (member, members) {
        const socl_command_notes *command = &rewrite->commands[member];
        uint64_t width =
            (uint64_t)socl_ceil_div((int64_t)command->active[0], geometry->copies[member]);
        if (command->rank == geometry->rank)
            for (uint32_t d = 0; d < 3; d++)
                needed[d] = MAX(needed[d], d == 0 ? width : command->active[d]);
        else if (command->rank == 1 && geometry->size[0] != 0)
            needed[last] = MAX(needed[last], (width + inner - 1) / inner);
        else
            return FALSE;
    }
    for (uint32_t d = 0; d < 3; d++) {
        if (geometry->size[d] == 0)
            geometry->size[d] = needed[d];
        if (geometry->size[d] < needed[d] || geometry->size[d] >= SOCL_NARROW_LIMIT)
            return FALSE;
    }
    return TRUE;
}

gboolean socl_find_geometry(const socl_rewrite *rewrite, socl_set members, socl_geometry *geometry)
{
    geometry->rank = 1;
    memset(geometry->size, 0, sizeof geometry->size);
    SOCL_FOR_EACH (member, members)
        geometry->rank = MAX(geometry->rank, rewrite->commands[member].rank);
    tie ties[MOST_TIES];
    int count = find_ties(rewrite, members, ties);
    return count >= 0 && find_copies(members, ties, count, geometry->copies) &&
           fix_sizes(ties, count, geometry) && find_sizes(rewrite, members, geometry);
}
