#include "tuner/report/plots.h"

#include "tuner/report/chart.h"
#include "tuner/report/formats.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Trials that are slower still lie on the plot's upper edge. */
static const double SLOWEST_SHOWN = 10;

static void take_in(axis *a, double value, double margin) {
    if (value > 0) {
        a->low = fmin(a->low, value / margin);
        a->high = fmax(a->high, value * margin);
    }
}

static const char *series(arena *a, const char *shape_of_mark, int number) {
    return arena_format(a, "%s s%d", shape_of_mark, number % 5);
}

typedef struct {
    const fact *speeds, *levels;
    double peak; /* in 1e9 a second; INFINITY if it is unknown, or beside the point */
    bool computes;
} roofline_facts;

static spot spot_of(const roofline_facts *r, const fact *speed) {
    return r->computes ? (spot){fact_number(speed, "operations_per_byte"),
                                fact_number(speed, "operations_per_second") / 1e9}
                       : (spot){fact_number(speed, "bytes") / 1e6,
                                fact_number(speed, "bytes_per_second") / 1e9};
}

static double bandwidth_of(const roofline_facts *r, int level) {
    return fact_number(r->levels->parts[level], "bytes_per_second") / 1e9;
}

static chart open_roofline(const roofline_facts *r, text *out) {
    axis x = {r->computes ? "operations for each byte" : "MB moved by a call", INFINITY, 0, true};
    axis y = {r->computes ? "GFLOP/s" : "GB/s", INFINITY, 0, true};
    for (int i = 0; i < r->speeds->count; i++) {
        take_in(&x, spot_of(r, r->speeds->parts[i]).x, 3);
        take_in(&y, spot_of(r, r->speeds->parts[i]).y, 1.6);
    }
    for (int i = 0; i < r->levels->count; i++) {
        take_in(&x, isfinite(r->peak) ? r->peak / bandwidth_of(r, i) : 0, 4);
        take_in(&y, r->computes ? 0 : bandwidth_of(r, i), 1.6);
    }
    if (isfinite(r->peak)) {
        take_in(&y, r->peak, 1.6);
        take_in(&y, r->peak / 10, 1);
    }
    take_in(&x, x.high == 0, 3);
    take_in(&y, y.high == 0, 3);
    return chart_open(out, "Roofline", x, y);
}

static void draw_roof(const chart *c, const roofline_facts *r, int level) {
    double rate = bandwidth_of(r, level);
    spot ends[] = {{c->x.low, rate}, {c->x.high, rate}};
    if (r->computes) {
        ends[0].x = fmax(c->x.low, c->y.low / rate);
        ends[1].x = fmin(c->x.high, fmin(r->peak, c->y.high) / rate);
        ends[0].y = ends[0].x * rate;
        ends[1].y = ends[1].x * rate;
    }
    chart_line(c, series(c->out->arena, "line", level), ends, 2);
}

void plot_roofline(const fact *summary, text *out) {
    arena *a = out->arena;
    roofline_facts r = {fact_find(summary, "speeds"), fact_find(summary, "roofs.levels"),
                        .peak = fact_number(summary, "roofs.operations_per_second") / 1e9};
    r.computes = fact_number(r.speeds->parts[0], "operations") > 0;
    r.peak = r.computes && r.peak > 0 ? r.peak : INFINITY;
    chart c = open_roofline(&r, out);
    for (int i = 0; i < r.levels->count; i++) {
        draw_roof(&c, &r, i);
    }
    if (isfinite(r.peak)) {
        double from = r.levels->count ? r.peak / bandwidth_of(&r, 0) : 0;
        chart_line(&c, "line peak", (spot[]){{from, r.peak}, {c.x.high, r.peak}}, 2);
    }
    for (int i = 0; i < r.speeds->count; i++) {
        chart_dot(&c, arena_format(a, "dot shape%d", i), spot_of(&r, r.speeds->parts[i]), 5.5,
                  fact_text(r.speeds->parts[i], "shape"));
    }
    chart_close(&c);
    for (int i = 0; i < r.speeds->count; i++) {
        chart_key(&c, arena_format(a, "dot shape%d", i), fact_text(r.speeds->parts[i], "shape"));
    }
    text_add(out, "<br>");
    if (isfinite(r.peak)) {
        chart_key(&c, "line peak", arena_format(a, "peak %s GFLOP/s", number_text(a, r.peak, "")));
    }
    for (int i = 0; i < r.levels->count; i++) {
        chart_key(&c, series(a, "line", i),
                  arena_format(a, "%s %s GB/s", fact_text(r.levels->parts[i], "name"),
                               number_text(a, bandwidth_of(&r, i), "")));
    }
}

static int by_x(const void *one, const void *other) {
    const spot *p = one;
    const spot *q = other;
    return (p->x > q->x) - (p->x < q->x);
}

/* The steps of the best so far. */
static void draw_record(const chart *c, spot *spots, int count) {
    qsort(spots, (size_t)count, sizeof *spots, by_x);
    spot *steps = ARENA_NEW(c->out->arena, spot, 2 * count);
    int length = 0;
    steps[length++] = spots[0];
    for (int i = 1; i < count; i++) {
        double best = steps[length - 1].y;
        if (spots[i].y < best) {
            steps[length++] = (spot){spots[i].x, best};
            steps[length++] = spots[i];
        }
    }
    steps[length] = (spot){spots[count - 1].x, steps[length - 1].y};
    chart_line(c, "line s0", steps, length + 1);
}

void plot_progress(const fact *search, text *out) {
    arena *a = out->arena;
    const fact *trials = fact_find(search, "trials");
    const char *winner = fact_text(search, "template");
    bool is_dated = fact_find(trials->parts[0], "after_seconds") != NULL;
    axis x = {is_dated ? "seconds since the first trial" : "trial, this run's or an earlier one's",
              0, 1, false};
    axis y = {"time, relative to the winner", 0.95, 1.2, true};
    spot *spots = ARENA_NEW(a, spot, trials->count);
    for (int i = 0; i < trials->count; i++) {
        spots[i] = (spot){is_dated ? fact_number(trials->parts[i], "after_seconds") : i + 1,
                          fact_number(trials->parts[i], "relative_time")};
        x.high = fmax(x.high, 1.02 * spots[i].x);
        take_in(&y, fmin(spots[i].y, SLOWEST_SHOWN), 1.05);
    }
    chart c = chart_open(out, "The search's progress", x, y);
    bool has_rivals = false;
    for (int i = 0; i < trials->count; i++) {
        const char *name = fact_text(trials->parts[i], "template");
        bool is_rival = strcmp(name, winner) != 0;
        has_rivals |= is_rival;
        chart_dot(&c, is_rival ? "dot faint s2" : "dot faint s0", spots[i], 3,
                  arena_format(a, "%s %s", name, fact_text(trials->parts[i], "parameters")));
    }
    draw_record(&c, spots, trials->count);
    chart_close(&c);
    chart_key(&c, "line s0", "best so far");
    chart_key(&c, "dot faint s0", winner);
    if (has_rivals) {
        chart_key(&c, "dot faint s2", "other templates");
    }
}

static void draw_speed_ups(const chart *c, const fact *points, int number) {
    arena *a = c->out->arena;
    spot *spots = ARENA_NEW(a, spot, points->count);
    for (int i = 0; i < points->count; i++) {
        spots[i] = (spot){fact_number(points->parts[i], "threads"),
                          fact_number(points->parts[i], "speed_up")};
        chart_dot(c, series(a, "dot", number), spots[i], 4, number_text(a, spots[i].y, "times"));
    }
    chart_line(c, series(a, "line", number), spots, points->count);
}

static void draw_amdahl(const chart *c, double serial, double most) {
    enum { STEPS = 24 };
    spot curve[STEPS + 1];
    for (int i = 0; i <= STEPS; i++) {
        double threads = 1 + ((most - 1) * i / STEPS);
        curve[i] = (spot){threads, 1 / (serial + ((1 - serial) / threads))};
    }
    chart_line(c, "line dashed s0", curve, STEPS + 1);
}

void plot_scaling(const fact *scaling, text *out) {
    /* With room for five whole numbers, no tick falls between two. */
    enum { FEWEST_SHOWN = 4 };
    const fact *strong = fact_find(scaling, "strong.points");
    const fact *weak = fact_find(scaling, "weak.points");
    double most = fmax(fact_number(strong->parts[strong->count - 1], "threads"), FEWEST_SHOWN);
    axis y = {"speed-up over one thread", 0, most, false};
    for (int i = 0; i < strong->count; i++) {
        take_in(&y, fact_number(strong->parts[i], "speed_up"), 1);
        take_in(&y, weak ? fact_number(weak->parts[i], "speed_up") : 0, 1);
    }
    chart c = chart_open(out, "Scaling with threads", (axis){"threads", 0, most, false}, y);
    chart_line(&c, "line dashed ideal", (spot[]){{1, 1}, {most, most}}, 2);
    draw_amdahl(&c, fact_number(scaling, "strong.estimated_serial_share"), most);
    draw_speed_ups(&c, strong, 0);
    if (weak) {
        draw_speed_ups(&c, weak, 2);
    }
    chart_close(&c);
    chart_key(&c, "line s0", "strong");
    if (weak) {
        chart_key(&c, "line s2", "weak");
    }
    chart_key(&c, "line dashed s0", "Amdahl's law (estimate)");
    chart_key(&c, "line dashed ideal", "ideal");
}
