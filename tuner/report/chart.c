#include "tuner/report/chart.h"

#include "tuner/report/formats.h"

#include <math.h>

enum { WIDTH = 480, HEIGHT = 290, LEFT = 52, RIGHT = 466, TOP = 10, BOTTOM = 248, MOST_TICKS = 24 };

static double share_along(const axis *a, double value) {
    value = fmin(fmax(value, a->low), a->high);
    return a->is_logarithmic ? log(value / a->low) / log(a->high / a->low)
                             : (value - a->low) / (a->high - a->low);
}

static spot pixel(const chart *c, spot at) {
    return (spot){LEFT + ((RIGHT - LEFT) * share_along(&c->x, at.x)),
                  BOTTOM - ((BOTTOM - TOP) * share_along(&c->y, at.y))};
}

static int linear_ticks(const axis *a, double ticks[MOST_TICKS]) {
    double rough = (a->high - a->low) / 7;
    double power = pow(10, floor(log10(rough)));
    double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    int count = 0;
    for (int n = (int)ceil(a->low / step); n * step <= a->high && count < MOST_TICKS; n++) {
        ticks[count++] = n * step;
    }
    return count;
}

/* Powers of ten, and over a short range their doubles and halves. */
static int logarithmic_ticks(const axis *a, double ticks[MOST_TICKS]) {
    static const double STEPS[] = {1, 2, 5};
    int steps = a->high / a->low > 500 ? 1 : COUNT_OF(STEPS);
    int count = 0;
    for (int power = (int)floor(log10(a->low)); power <= log10(a->high); power++) {
        for (int i = 0; i < steps && count < MOST_TICKS; i++) {
            ticks[count] = STEPS[i] * pow(10, power);
            count += ticks[count] >= a->low && ticks[count] <= a->high;
        }
    }
    return count;
}

static void add_grid(const chart *c, bool is_upright) {
    const axis *a = is_upright ? &c->y : &c->x;
    double ticks[MOST_TICKS];
    bool is_wide = a->is_logarithmic && a->high / a->low > 5;
    int count = (is_wide ? logarithmic_ticks : linear_ticks)(a, ticks);
    for (int i = 0; i < count; i++) {
        spot ends[] = {{ticks[i], c->y.low},
                       {ticks[i], c->y.high},
                       {c->x.low, ticks[i]},
                       {c->x.high, ticks[i]}};
        const spot *line = is_upright ? ends + 2 : ends;
        chart_line(c, "grid", line, 2);
        spot at = pixel(c, *line);
        text_format(c->out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">%s</text>",
                    at.x - (is_upright ? 6 : 0), at.y + (is_upright ? 4 : 16),
                    is_upright ? "end" : "middle", number_text(c->out->arena, ticks[i], ""));
    }
}

chart chart_open(text *out, const char *name, axis x, axis y) {
    chart c = {out, x, y};
    arena *a = out->arena;
    text_format(out, "<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"%s\">", WIDTH, HEIGHT,
                escaped(a, name));
    add_grid(&c, false);
    add_grid(&c, true);
    chart_line(&c, "frame", (spot[]){{x.low, y.high}, {x.low, y.low}, {x.high, y.low}}, 3);
    text_format(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%s</text>", (LEFT + RIGHT) / 2,
                HEIGHT - 6, escaped(a, x.title));
    text_format(
        out, "<text transform=\"translate(12 %d) rotate(-90)\" text-anchor=\"middle\">%s</text>\n",
        (TOP + BOTTOM) / 2, escaped(a, y.title));
    return c;
}

void chart_close(const chart *c) {
    text_add(c->out, "</svg>\n");
}

void chart_line(const chart *c, const char *style, const spot *spots, int count) {
    text_format(c->out, "<polyline class=\"%s\" points=\"", style);
    for (int i = 0; i < count; i++) {
        spot at = pixel(c, spots[i]);
        text_format(c->out, "%s%.1f,%.1f", i ? " " : "", at.x, at.y);
    }
    text_add(c->out, "\"/>");
}

void chart_dot(const chart *c, const char *style, spot at, double radius, const char *tooltip) {
    at = pixel(c, at);
    text_format(
        c->out,
        "<circle class=\"%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"><title>%s</title></circle>\n",
        style, at.x, at.y, radius, escaped(c->out->arena, tooltip));
}

void chart_key(const chart *c, const char *style, const char *meaning) {
    text_format(c->out, "<span class=\"key\"><i class=\"%s\"></i>%s</span>\n", style,
                escaped(c->out->arena, meaning));
}
