/* Uniform branches that lead to the same place as divergent ones, so that masks are made of
 * scalars. */
#include "pairs.h"

KERNEL(switch_under_uniform_branches)
{
    uint sum = 11, mixed = 5;
    if (n & 1) {
        mixed ^= in[X];
        if (n & 2) {
            sum += mixed;
            switch (sum & 3) {
            case 0:
                mixed++;
                break;
            case 1:
                sum ^= mixed;
                break;
            case 2:
                mixed *= 3;
                break;
            }
        }
    }
    out[X] = sum + mixed;
}

KERNEL(loop_under_uniform_branches)
{
    uint sum = 1;
    if (n & 1) {
        sum = in[X];
        if (n & 2) {
            for (uint i = 0; i < (in[n + X] & 7); i++) {
                sum += in[sum % n];
                if (sum & 8)
                    return;
            }
        }
    }
    out[X] = sum;
}
