/* Draws an SVG chart with two axes. Colours and strokes are classes of page.css. */
#pragma once

#include "base/text.h"

typedef struct {
    const char *title;
    double low, high;
    bool is_logarithmic;
} axis;

typedef struct {
    text *out;
    axis x, y;
} chart;

typedef struct {
    double x, y;
} spot;

/* Writes the frame, the grid and the axes. `name` is what a screen reader says. */
chart chart_open(text *out, const char *name, axis x, axis y);
void chart_close(const chart *c);

/* Whatever lies outside the axes is drawn on their edge. Any text is escaped. */
void chart_line(const chart *c, const char *style, const spot *spots, int count);
void chart_dot(const chart *c, const char *style, spot at, double radius, const char *tooltip);

/* Under the chart, once it is closed. */
void chart_key(const chart *c, const char *style, const char *meaning);
