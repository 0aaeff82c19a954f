/* The monotonic clock that budgets, deadlines and timings share. */
#pragma once

double clock_seconds(void);
