/* The accuracy checker. check.py builds it for a target, and has checked its arguments:
 * SAMPLES, or for the exhaustive check PART PARTS THREADS. */
#include "tests/maths/exhaustive.h"
#include "tests/maths/sample.h"

#include <stdio.h>
#include <stdlib.h>

static bool report(const subject *s, const reference *r, finding worst) {
    bool passed = worst.error <= r->bound;
    printf("%-4s %-8s f%d %5.2f ULP", passed ? "ok" : "FAIL", s->name, s->bytes * 8, worst.error);
    if (worst.error > 0) {
        printf(r->binary ? "  (%a, %a)" : "  (%a)", worst.first, worst.second);
        printf(" gave %a", worst.got);
    }
    printf("\n");
    fflush(stdout);
    return passed;
}

int main(int count, char **words) {
    bool exhaustive = count == 4, passed = true;
    if (count != 2 && !exhaustive) {
        fprintf(stderr, "run this through tests/maths/check.py\n");
        return 2;
    }
    int checked = 0;
    for (const subject *s = subjects; s->name; s++) {
        const reference *r = reference_find(s->name);
        if (!r) {
            printf("FAIL %s has no reference\n", s->name);
            passed = false;
        } else if (!exhaustive) {
            passed &= report(s, r, sample_check(s, r, atoll(words[1])));
            checked++;
        } else if (s->bytes == 4 && r->unary) {
            passed &= report(
                s, r, exhaustive_check(s, r, atoi(words[1]), atoi(words[2]), atoi(words[3])));
            checked++;
        }
    }
    if (checked == 0) {
        fprintf(stderr, "nothing was checked: --exhaustive takes functions of one argument\n");
        return 2;
    }
    return passed ? 0 : 1;
}
