/* MKL keeps some of its fastest kernels for CPUs of one maker. A program that exports these
 * functions answers that question in its place: older releases call the first, and newer ones
 * call the function that the second gives. */

typedef int vendor_test(void);

int mkl_serv_intel_cpu_true(void) {
    return 1;
}

vendor_test *mkl_serv_get_cpu_true(void) {
    return mkl_serv_intel_cpu_true;
}
