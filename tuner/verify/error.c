#include "tuner/verify/error.h"

#include "tuner/reference/real.h"

static void note_real(output_error *sum, interval allowed, double actual) {
    if (allowed.low == allowed.high || real_is_nan(allowed)) {
        sum->exact++;
    } else if (real_is_finite(allowed) && allowed.low < actual && actual < allowed.high &&
               allowed.low != 0 && allowed.high != 0) {
        double bound = (allowed.high / 2) - (allowed.low / 2);
        double error = fabs(actual - (allowed.low + bound));
        sum->measured++;
        sum->largest_error = fmax(sum->largest_error, error);
        sum->largest_bound = fmax(sum->largest_bound, bound);
        sum->largest_value = fmax(sum->largest_value, fabs(actual));
        sum->mean_share += ((error / bound) - sum->mean_share) / sum->measured;
        sum->largest_share = fmax(sum->largest_share, error / bound);
    }
}

output_error error_measure(const expectation *e, const void *data) {
    output_error sum = {0};
    marks seen; /* corners and edges are sampled more than once */
    if (e->is_doubtful || !marks_of_nothing(e->written.layout, &seen)) {
        return sum;
    }
    for (const sample *x = e->samples; x < e->samples + e->sample_count; x++) {
        if (marks_hold(&seen, x->offset)) {
            continue;
        }
        seen.bits[x->offset / 64] |= (uint64_t)1 << (x->offset % 64);
        sum.compared++;
        value_type type = e->written.layout->type;
        if (type_table[type].is_float) {
            note_real(&sum, x->allowed, element_read(type, data, x->offset).low);
        } else {
            sum.exact += x->allowed.first == x->allowed.last;
        }
    }
    marks_release(&seen);
    return sum;
}
