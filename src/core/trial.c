#include "core/trial.h"

#include <math.h>
#include <string.h>

enum {
    LEAST_LAUNCHES = 4, /* before any trial, so that a slow rival does not spoil a short program */
    LOSER_SHARE = 100,  /* the loser gets at most 1 / this of the time */
    MOST_PENDING = 2,
    FULL_TRIAL = 8, /* launches of each side */
};

/* The factors by which a side must lead: early on, and after the full trial. */
#define CLEAR_LEAD 1.5
#define LEAST_LEAD 1.05

struct socl_trial {
    GMutex lock;
    unsigned winner;
    uint64_t launches;
    uint64_t run_ns; /* of all launches so far */
    uint64_t due_ns; /* the value of run_ns at which a trial starts */

    /* The trial in hand. */
    uint32_t turns;
    uint32_t pending;
    struct {
        uint32_t launches;
        uint64_t ns;
        double logs; /* the sum of the logarithms of the launches' costs */
    } sides[2];
};

socl_trial *socl_trial_new(unsigned winner, uint64_t due_ns)
{
    socl_trial *trial = g_new0(socl_trial, 1);
    g_mutex_init(&trial->lock);
    trial->winner = winner;
    trial->due_ns = due_ns;
    return trial;
}

void socl_trial_free(socl_trial *trial)
{
    g_mutex_clear(&trial->lock);
    g_free(trial);
}

static gboolean is_due(const socl_trial *trial)
{
    return trial->launches >= LEAST_LAUNCHES && trial->run_ns >= trial->due_ns;
}

gboolean socl_trial_is_due(socl_trial *trial)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trial->lock);
    return is_due(trial);
}

/* The order is Thue and Morse's, BAAB ABBA, which no short cycle of the program's can follow. */
socl_turn socl_trial_begin_turn(socl_trial *trial, gboolean may_count)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trial->lock);
    if (!may_count || !is_due(trial) || trial->pending == MOST_PENDING)
        return (socl_turn){trial->winner, FALSE};
    trial->pending++;
    return (socl_turn){trial->winner ^ !__builtin_parity(trial->turns++), TRUE};
}

static int judge(socl_trial *trial)
{
    /* Only after an even number have both sides had as many even launches as odd ones. */
    const uint32_t rounds = MIN(trial->sides[0].launches, trial->sides[1].launches);
    if (rounds == 0 || rounds % 2 != 0)
        return -1;
    const unsigned holder = trial->winner;
    const double lead = (trial->sides[holder].logs / trial->sides[holder].launches) -
                        (trial->sides[!holder].logs / trial->sides[!holder].launches);
    if (rounds < FULL_TRIAL && fabs(lead) < log(CLEAR_LEAD))
        return -1;
    trial->winner = lead > log(LEAST_LEAD) ? !holder : holder;
    trial->due_ns = trial->run_ns + (LOSER_SHARE * trial->sides[!trial->winner].ns);
    trial->turns = 0;
    memset(trial->sides, 0, sizeof trial->sides);
    return (int)trial->winner;
}

int socl_trial_end_turn(socl_trial *trial, socl_turn turn, uint64_t ns, double cost)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&trial->lock);
    trial->pending -= turn.counts;
    trial->launches += ns != 0;
    trial->run_ns += ns;
    if (!turn.counts || ns == 0)
        return -1;
    trial->sides[turn.side].launches++;
    trial->sides[turn.side].ns += ns;
    trial->sides[turn.side].logs += log(cost);
    return judge(trial);
}
