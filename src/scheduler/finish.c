/* Hands a strand's progress and times back to the graph. */
#include "scheduler/strand.h"
#include "util/log.h"

#include <inttypes.h>

static double slices_run(const socl_piece *piece)
{
    return (double)(socl_length(piece->slices) - socl_length(piece->left));
}

/* What the piece would have taken if all its tiles were like the timed ones. */
static double sampled_ns(const socl_piece *piece)
{
    return piece->timed_slices > 0 ? piece->timed_ns / piece->timed_slices * slices_run(piece) : 0;
}

static void record_time(const socl_piece *piece, const socl_machine *machine, double ns)
{
    socl_task *task = piece->task;
    task->outcome.start_ns = MIN(task->outcome.start_ns, piece->start_ns);
    task->outcome.end_ns = MAX(task->outcome.end_ns, piece->end_ns);
    task->outcome.busy_ns += (uint64_t)ns;
    if (machine->queues) /* its order must not depend on timing */
        return;

    if (task->spec.ordered)
        socl_judge_ordered(task, slices_run(piece), ns);
    double measured = MAX(ns, 1) / (slices_run(piece) * task->spec.slice_items);
    double known = socl_cost_get(&task->spec.cost->ns_per_item);
    socl_cost_set(&task->spec.cost->ns_per_item, known > 0 ? (known + measured) / 2 : measured);
}

/* A piece has streamed if it has run behind a producer that had not ended, here or elsewhere. */
static void mark_streams(const socl_strand *strand, const socl_piece *piece)
{
    for (int t = piece->first_tie; t < piece->first_tie + piece->tie_count; t++) {
        const socl_tie *tie = &strand->ties[t];
        const socl_piece *producer = &strand->pieces[tie->producer];
        socl_interval open =
            socl_set_hull(&producer->task->unfinished, socl_task_slices(producer->task));
        if (!socl_band_is_total(tie->band) &&
            (tie->overlapped || socl_length(open) > socl_length(producer->slices)))
            piece->task->streamed = producer->task->streamed = TRUE;
    }
}

/* Returns whether the task is complete. */
static gboolean finish_piece(socl_piece *piece, socl_graph *graph, socl_completion *completion)
{
    socl_task *task = piece->task;
    if (task->error == NULL)
        task->error = g_steal_pointer(&piece->error);
    g_clear_error(&piece->error);
    if (socl_is_empty(piece->left))
        return socl_graph_finish(graph, task, piece->slices, completion);

    socl_graph_give_back(graph, task, piece->left);
    socl_graph_finish(graph, task, (socl_interval){piece->slices.begin, piece->left.begin}, NULL);
    socl_graph_finish(graph, task, (socl_interval){piece->left.end, piece->slices.end}, NULL);
    return FALSE;
}

static void log_strand(const socl_strand *strand)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (int p = 0; p < strand->count; p++) {
        const socl_piece *piece = &strand->pieces[p];
        g_string_append_printf(text, " %" PRIu64 ":%" PRId64 "+%" PRId64 "%s",
                               piece->task->node.ticket, piece->slices.begin,
                               socl_length(piece->slices), socl_is_empty(piece->left) ? "" : "?");
    }
    socl_log(SOCL_LOG_DEBUG,
             "cluster %u took %.0f us, not %.0f, for %" PRId64 " x %" PRId64 " rounds of%s",
             strand->cluster, (double)(strand->end_ns - strand->start_ns) / 1e3,
             strand->expected_ns / 1e3, strand->blocks, strand->rounds, text->str);
}

int socl_strand_finish(socl_strand *strand, socl_graph *graph, socl_completion *completions)
{
    if (socl_log_enabled(SOCL_LOG_DEBUG))
        log_strand(strand);
    double sampled = 0;
    for (int p = 0; p < strand->count; p++) {
        sampled += sampled_ns(&strand->pieces[p]);
        if (strand->pieces[p].tiles != 0)
            mark_streams(strand, &strand->pieces[p]);
    }
    uint64_t elapsed = strand->end_ns - strand->start_ns;
    double scale = sampled > 0 ? (double)elapsed / sampled : 0;
    graph->stats.busy_ns += elapsed;

    socl_cursor *cursor = &graph->cursors[strand->cluster];
    const socl_piece *seed = &strand->pieces[0];
    if (cursor->task.ticket == seed->task->node.ticket && !socl_is_empty(seed->left))
        cursor->slice = seed->left.begin;

    socl_judge_rounds(strand, graph);

    int completed = 0;
    for (int p = 0; p < strand->count; p++) {
        socl_piece *piece = &strand->pieces[p];
        graph->stats.tiles += piece->tiles;
        if (piece->tiles != 0)
            record_time(piece, graph->machine, sampled_ns(piece) * scale);
        completed += finish_piece(piece, graph, &completions[completed]);
    }
    return completed;
}

void socl_complete(socl_completion *completions, int count)
{
    for (int c = 0; c < count; c++) {
        completions[c].outcome.error = completions[c].error;
        completions[c].done(completions[c].data, &completions[c].outcome);
        g_clear_error(&completions[c].error);
    }
}
