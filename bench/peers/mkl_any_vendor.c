/* MKL keeps some of its fastest kernels for CPUs of one maker. A program that exports these
 * functions answers that question in its place; the name changed in MKL 2025. */

int mkl_serv_intel_cpu_true(void) {
    return 1;
}

int mkl_serv_get_cpu_true(void) {
    return 1;
}
