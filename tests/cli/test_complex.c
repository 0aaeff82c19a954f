#include "tests/cli/command.h"

TestSuite(complex_header, .init = command_set_up, .fini = workspace_leave);

Test(complex_header, serves_c_and_cpp_with_their_own_complex_types) {
    workspace_write("turn.yaml", "name: turn\nsizes: {ld: any}\n"
                                 "inputs: {a: c64, b: c128, x: 'c64[2] strides(ld)'}\n"
                                 "outputs: {y: 'c128[2]'}\ncompute: y[i] = a * x[i] + b\n");
    workspace_write("caller.c",
                    "#include <complex.h>\n#include \"turn.h\"\n"
                    "int main(void) {\n"
                    "    float complex x[] = {1, 0, 0, I};\n"
                    "    double complex y[2];\n"
                    "    return turn(3, 1 + 2 * I, 5 * I, x, y) || y[1] != -2 + 6 * I;\n}\n");
    workspace_write("caller.cpp",
                    "#include \"turn.h\"\n"
                    "int main() {\n"
                    "    std::complex<float> x[] = {1, 0, 0, {0, 1}};\n"
                    "    std::complex<double> y[2], right(-2, 6);\n"
                    "    return turn(3, {1, 2}, {0, 5}, x, y) || y[1] != right;\n}\n");
    expect_status(0, COPT("turn.yaml", "--no-tune"));
    expect_text(workspace_read("copt-out/turn.h").data, "x: c64[2] strides(ld)");
    static const char *const builds[][2] = {{"gcc", "caller.c"}, {"g++", "caller.cpp"}};
    for (int i = 0; i < COUNT_OF(builds); i++) {
        expect_status(0,
                      RUN(builds[i][0], "-Wall", "-Wpedantic", "-Werror", "-Icopt-out",
                          builds[i][1], "copt-out/libturn.a", "-lm", "-lpthread", "-o", "caller"));
        expect_status(0, RUN("./caller"));
    }
}
