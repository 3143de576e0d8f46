/* The kinds of hazard. A file of its own, so that tests can intercept it and leave one out. */
#include "lldg/lldg.h"

uint32_t socl_hazards(uint32_t earlier, uint32_t later)
{
    return ((earlier & SOCL_WRITE) && (later & SOCL_READ) ? SOCL_HAZARD_RAW : 0) |
           ((earlier & SOCL_READ) && (later & SOCL_WRITE) ? SOCL_HAZARD_WAR : 0) |
           ((earlier & SOCL_WRITE) && (later & SOCL_WRITE) ? SOCL_HAZARD_WAW : 0);
}
