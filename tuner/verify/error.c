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
    output_error sum = {.compared = e->is_doubtful ? 0 : e->sample_count};
    for (const sample *x = e->samples; x < e->samples + sum.compared; x++) {
        value_type type = e->written.layout->type;
        if (type_table[type].is_float) {
            note_real(&sum, x->allowed, element_read(type, data, x->offset).low);
        } else {
            sum.exact += x->allowed.first == x->allowed.last;
        }
    }
    return sum;
}
