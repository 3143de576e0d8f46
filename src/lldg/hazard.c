/* The kinds of hazard. A file of its own, so that tests can intercept it and leave one out. */
#include "lldg/lldg.h"

uint32_t socl_hazards(uint32_t earlier, uint32_t later)
{
    return ((earlier & SOCL_WRITE) && (later & SOCL_READ) ? SOCL_HAZARD_RAW : 0) |
           ((earlier & SOCL_READ) && (later & SOCL_WRITE) ? SOCL_HAZARD_WAR : 0) |
           ((earlier & SOCL_WRITE) && (later & SOCL_WRITE) ? SOCL_HAZARD_WAW : 0);
}

gboolean socl_commute(const socl_access *a, const socl_access *b)
{
    return a->commutation != 0 && a->commutation == b->commutation;
}

gboolean socl_stands_in(const socl_access *write)
{
    return write->gapless && write->commutation == 0;
}
