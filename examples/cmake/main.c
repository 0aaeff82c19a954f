/* The program of the CMake, Make and Meson examples. */
#include "kernels.h"

#include <stdio.h>

enum { ROWS = 64, COLUMNS = 100 };

int main(void) {
    float x[ROWS][COLUMNS] = {{3, 4}, {5, 0, 12}};
    float length[ROWS];
    int status = norms(&x[0][0], length);
    if (status != 0) {
        fprintf(stderr, "norms: %s\n", copt_strerror(status));
        return 1;
    }
    printf("lengths %g and %g, from %s\n", length[0], length[1], norms_variant());
    return 0;
}
