#include "cli/gen/report.h"

#include "base/clock.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum { CHOICE_COLUMNS = 76, LINE_COLUMNS = 100 };

static const double PLAIN_STATUS_SECONDS = 5;

console console_open(void) {
    const char *terminal = getenv("TERM");
    return (console){.is_terminal =
                         isatty(STDERR_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0),
                     .last_line = clock_seconds()};
}

void console_clear(console *c) {
    if (c->has_open_line) {
        fputs("\r\033[K", stderr);
        c->has_open_line = false;
    }
}

static int terminal_columns(void) {
    struct winsize size = {0};
    return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : 80;
}

void console_tell(void *context, int kind, const char *message) {
    console *c = context;
    console_clear(c);
    if (kind == COPT_PROGRESS_STATUS && c->is_terminal) {
        /* A line that wrapped could not be wiped. */
        fprintf(stderr, "%.*s", terminal_columns() - 1, message);
        c->has_open_line = true;
    } else if (kind != COPT_PROGRESS_STATUS ||
               clock_seconds() > c->last_line + PLAIN_STATUS_SECONDS) {
        fprintf(stderr, "%s\n", message);
        c->last_line = clock_seconds();
    }
}

static void print_speed(arena *a, const speed *v, bool on_device, bool with_shape) {
    printf("  %s%s%s", with_shape ? v->shape : "", with_shape ? ": " : "",
           seconds_text(a, v->seconds));
    printf(", %.1f %s", (v->memory_bound ? v->bytes : v->operations) / v->seconds / 1e9,
           v->memory_bound ? "GB/s" : "GFLOP/s");
    if (v->roofline_share > 0 && on_device) {
        printf(", %.0f%% of the device's %s", 100 * v->roofline_share,
               v->memory_bound ? "copy rate" : "peak");
    } else if (v->roofline_share > 0) {
        printf(", %.0f%% of the %s of %d thread%s", 100 * v->roofline_share,
               v->memory_bound ? "bandwidth" : "peak", v->threads, v->threads == 1 ? "" : "s");
    }
    if (v->speed_up > 0) {
        printf(", %.*fx plain loops%s", v->speed_up < 10, v->speed_up,
               v->speed_up_is_estimate ? " (estimated)" : "");
    }
    if (v->host_call.on_cpu > 0) {
        printf(", %.3gx the CPU kernel (%.3gx with transfers)", v->host_call.on_cpu / v->seconds,
               v->host_call.on_cpu / v->host_call.on_device);
    }
    printf("\n");
}

static void print_offload(const char *from) {
    printf("  calls with host pointers ");
    if (!from || strcmp(from, "never") == 0) {
        printf("stay on the CPU%s\n", from ? "" : ", since they were not timed");
    } else if (strcmp(from, "always") == 0) {
        printf("use the device\n");
    } else {
        printf("use the device from %s up\n", from);
    }
}

static const char *origin_of(const variant_summary *v) {
    if (v->is_last_resort) {
        return "the portable kernel";
    }
    if (v->is_borrowed) {
        return v->from_lock ? "from the lock, timed on another kind of CPU"
                            : "tuned, though this CPU takes another target";
    }
    if (v->from_lock) {
        return v->is_timed ? "from the lock" : "from the lock, untimed";
    }
    return v->is_timed ? "tuned" : "first guess, untimed";
}

static const char *trust_of(const variant_summary *v) {
    if (!v->is_verified) {
        return "; UNVERIFIED: this machine cannot run it";
    }
    return v->is_emulated ? "; verified under qemu" : "";
}

/* Templates list their weightiest parameters first, so a long list loses its end. */
static void print_choice(const char *bullet, const char *choice) {
    int shown = (int)strlen(choice);
    int hidden = 0;
    for (const char *space; shown > CHOICE_COLUMNS && (space = memrchr(choice, ' ', (size_t)shown));
         hidden++) {
        shown = (int)(space - choice);
    }
    printf("  %s%.*s", bullet, shown, choice);
    if (hidden > 0) {
        printf(" (+%d in the lock)", hidden);
    }
    printf("\n");
}

static void print_variant(arena *a, const variant_summary *v) {
    printf("%s (%s%s)\n", v->name, origin_of(v), trust_of(v));
    if (v->is_last_resort) {
        return;
    }
    if (v->group_count > 1) {
        printf("  plan %s, in %d groups:\n", v->plan_name, v->group_count);
    }
    for (int g = 0; g < v->group_count; g++) {
        print_choice(v->group_count > 1 ? "- " : "", v->choices[g]);
    }
    if (v->has_plain_group) {
        printf("  only the plain loop template accepts %s\n",
               v->group_count > 1 ? "some of these groups" : "this kernel");
    }
    for (int i = 0; i < v->speed_count; i++) {
        print_speed(a, &v->speeds[i], v->on_device,
                    !strstr(v->name, v->speeds[i].shape) &&
                        strchr(v->speeds[i].shape, '=') != NULL);
    }
    if (v->on_device) {
        print_offload(v->offload);
    }
}

void print_summary(arena *a, const generate_result *result) {
    for (int i = 0; i < result->variant_count; i++) {
        print_variant(a, &result->variants[i]);
    }
    int used = printf("wrote");
    for (int i = 0; i < result->files.count; i++) {
        if (i > 0 && used + (int)strlen(result->files.items[i]) >= LINE_COLUMNS) {
            used = printf("\n     ") - 1;
        }
        used += printf(" %s", result->files.items[i]);
    }
    printf("\n");
}
