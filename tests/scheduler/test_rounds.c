/* The choice between fine and coarse strands, on invented times. */
#include "scheduler/strand.h"

enum { STRANDS = 200, SLICES = 256 };

typedef struct {
    socl_machine machine;
    socl_graph graph;
    socl_cost cost;
    socl_task tasks[2];
    socl_band band;
    socl_strand strand;
} chain;

/* A producer and its consumer, with one strand through both. */
static chain *chain_new(void)
{
    static GSList *all; /* a graph lasts as long as its process */
    chain *c = g_new0(chain, 1);
    all = g_slist_prepend(all, c);
    c->machine = (socl_machine){.clusters = 1,
                                .tile_bytes = 32 << 10,
                                .coarse_bytes = 128 << 10,
                                .tile_ns = 250,
                                .cluster_bytes = 1 << 20,
                                .shared_bytes = 8 << 20};
    socl_graph_init(&c->graph, &c->machine);
    c->band = (socl_band){{0, SLICES}, {0, SLICES}, .p_step = 1, .c_step = 1};
    c->strand =
        (socl_strand){.count = 2, .tie_count = 1, .expected_ns = 1e5, .ties = {{.band = &c->band}}};
    for (int p = 0; p < 2; p++) {
        c->tasks[p].node.ticket = p + 1;
        c->tasks[p].spec = (socl_task_spec){.cost = &c->cost, .slice_bytes = 16 << 10};
        c->strand.pieces[p] =
            (socl_piece){.task = &c->tasks[p], .slices = {0, SLICES}, .tie_count = p};
    }
    return c;
}

/* Returns how many strands were coarse. Each time is off by up to a twentieth, and now and then a
 * strand is interrupted. */
static int sweep(chain *c, double coarse_time)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int coarse = 0;
    for (int s = 0; s < STRANDS; s++) {
        socl_plan_rounds(&c->strand, &c->graph);
        coarse += c->strand.coarse;
        double noise = s % 50 == 49 ? 20 : g_rand_double_range(random, 0.95, 1.05);
        c->strand.end_ns = (uint64_t)(1e5 * noise * (c->strand.coarse ? coarse_time : 1));
        socl_judge_rounds(&c->strand, &c->graph);
    }
    return coarse;
}

static void test_the_faster_kind_is_used(void)
{
    g_assert_cmpint(sweep(chain_new(), 0.88), >, STRANDS * 0.85);
    g_assert_cmpint(sweep(chain_new(), 1.12), <, STRANDS * 0.15);
}

static void test_the_choice_follows_a_change(void)
{
    chain *c = chain_new();
    sweep(c, 0.88);
    sweep(c, 1.12);
    g_assert_cmpint(sweep(c, 1.12), <, STRANDS * 0.15);
}

static void test_coarse_tiles_are_larger(void)
{
    chain *c = chain_new();
    socl_plan_rounds(&c->strand, &c->graph);
    int64_t fine = c->strand.rounds;
    c->cost.coarse_gain = 0.1;
    socl_plan_rounds(&c->strand, &c->graph);
    g_assert_cmpint(c->strand.rounds, ==, fine / 4);
}

static void test_a_fixed_tile_size_stays(void)
{
    chain *c = chain_new();
    c->machine.fixed_tiles = TRUE;
    g_assert_cmpint(sweep(c, 0.5), ==, 0);
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/rounds/the-faster-kind-is-used", test_the_faster_kind_is_used);
    g_test_add_func("/rounds/the-choice-follows-a-change", test_the_choice_follows_a_change);
    g_test_add_func("/rounds/coarse-tiles-are-larger", test_coarse_tiles_are_larger);
    g_test_add_func("/rounds/a-fixed-tile-size-stays", test_a_fixed_tile_size_stays);
    return g_test_run();
}
