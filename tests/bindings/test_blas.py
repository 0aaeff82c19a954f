import ctypes
import itertools
import json
import re
import sysconfig
import unittest
from pathlib import Path

from support import Workspace, numpy

np = numpy()
TESTERS = Path("/usr/lib", sysconfig.get_config_var("MULTIARCH") or "", "blas")
ROW, COLUMN, PLAIN, TRANSPOSED = 101, 102, 111, 112
TYPES = {"s": (np.float32, ctypes.c_float), "d": (np.float64, ctypes.c_double)}


def setUpModule():
    global w, blas
    w = Workspace()
    shapes = ["--blas-shape", "dgemm:row:nt:5x3x9", "--blas-shape", "sgemv:row:7x2"]
    w.copt("--blas", *shapes)
    blas = ctypes.CDLL(str(w.folder / "libcopt_blas.so"))


def call(name, *arguments):
    real = TYPES[name[0]][1]
    converters = {float: real, np.ndarray: lambda x: ctypes.c_void_p(x.ctypes.data), int: int}
    blas[f"cblas_{name}"](*(converters[type(x)](x) for x in arguments))


def numbers(letter, *shape):
    return np.random.default_rng(1).integers(-4, 5, shape).astype(TYPES[letter][0])


class Netlib(unittest.TestCase):
    def preloaded(self, tester, data, routine):
        """Runs a tester on one routine, and shows that the calls came to copt."""
        if not (TESTERS / tester).exists():
            self.skipTest("libblas-test is not installed")
        others = rf"(?m)^(?!{routine})([SD]\w+ +|cblas_\w+ +)T "
        profile = w.folder / f"{tester}.profile"
        output = w.run(
            TESTERS / tester,
            given=re.sub(others, r"\1F ", (TESTERS / data).read_text()),
            LD_PRELOAD="./libcopt_blas.so",
            LD_LIBRARY_PATH=str(TESTERS),
            COPT_PROFILE=str(profile),
        )
        self.assertIn(f"blas_{routine[-5:].lower()}_t", profile.read_text())
        return output

    def test_the_fortran_testers_pass(self):
        for letter, (level, routine) in itertools.product("sd", [(2, "gemv"), (3, "gemm")]):
            name = (letter + routine).upper()
            self.preloaded(f"xblat{level}{letter}", f"{letter}blat{level}.in", name)
            output = (w.folder / f"{letter}blat{level}.out").read_text()
            self.assertRegex(output, f"{name} +PASSED THE TESTS OF ERROR-EXITS")
            self.assertRegex(output, f"{name} +PASSED THE COMPUTATIONAL TESTS")
            self.assertNotIn("***", output)

    def test_the_c_testers_pass(self):
        for letter, (level, routine) in itertools.product("sd", [(2, "gemv"), (3, "gemm")]):
            name = f"cblas_{letter}{routine}"
            output = self.preloaded(f"x{letter}cblat{level}", f"{letter}in{level}", name)
            for part in ("TESTS OF ERROR-EXITS", "COLUMN-MAJOR COMPUTATIONAL", "ROW-MAJOR +COMP"):
                self.assertRegex(output, f"{name} +PASSED THE {part}")
            self.assertNotIn("***", output)


class Report(unittest.TestCase):
    def test_it_asks_for_no_change_to_the_blas_specs(self):
        kernels = json.loads((w.folder / "copt_blas.report.json").read_text())["kernels"]
        variants = [v for k in kernels for v in k["variants"]]
        self.assertEqual({(v["drop_in"], len(v["priorities"])) for v in variants}, {(True, 0)})


class Routines(unittest.TestCase):
    def test_a_zero_factor_keeps_nan_out(self):
        for letter, flag_a, flag_b in itertools.product("sd", *[(PLAIN, TRANSPOSED)] * 2):
            a = numbers(letter, 67, 67)
            left, right = (a if flag == PLAIN else a.T for flag in (flag_a, flag_b))
            nan = np.full_like(a, np.nan)
            for alpha, matrix, beta, old in [
                (2.0, a, 0.0, nan),
                (0.0, nan, 3.0, a),
                (0.0, nan, 0.0, nan),
            ]:
                kept = beta * np.nan_to_num(old)
                c, y = old.copy(), old[0].copy()
                call(
                    f"{letter}gemm",
                    ROW,
                    flag_a,
                    flag_b,
                    67,
                    67,
                    67,
                    alpha,
                    matrix,
                    67,
                    matrix,
                    67,
                    beta,
                    c,
                    67,
                )
                np.testing.assert_array_equal(c, alpha * left @ right + kept)
                call(f"{letter}gemv", ROW, flag_a, 67, 67, alpha, matrix, 67, matrix, 1, beta, y, 1)
                np.testing.assert_array_equal(y, alpha * left @ a[0] + kept[0])

    def test_long_vectors_take_any_increments(self):
        a = numbers("d", 1100, 2100)
        for flag, x_step, y_step in itertools.product((PLAIN, TRANSPOSED), (1, -1, 3), (1, -2)):
            matrix = a if flag == PLAIN else a.T
            x = numbers("d", (matrix.shape[1] - 1) * abs(x_step) + 1)
            y = numbers("d", (matrix.shape[0] - 1) * abs(y_step) + 1)
            expected = y.copy()
            expected[::y_step] = 2 * np.einsum("ij,j", matrix, x[::x_step]) + 3 * y[::y_step]
            call("dgemv", ROW, flag, *a.shape, 2.0, a, a.shape[1], x, x_step, 3.0, y, y_step)
            np.testing.assert_array_equal(y, expected)

    def test_a_listed_shape_is_the_one_that_the_call_reaches(self):
        (w.folder / "main.c").write_text(
            "void cblas_dgemm(), cblas_sgemv(int, int, int, int, float, void *, int, void *, int,"
            " float, void *, int);\nint main(void) { static double a[99], c[99];\n"
            "cblas_dgemm(101, 111, 112, 5, 3, 9, 1.0, a, 9, a, 9, 0.0, c, 3);\n"
            "cblas_sgemv(101, 111, 7, 2, 1, a, 2, a, 1, 0, c, 1);\n"
            "cblas_dgemm(101, 111, 112, -5, 3, 9, 1.0, a, 9, a, 9, 0.0, c, 3); }\n"
        )
        w.run("cc", "main.c", "libcopt_blas.a", "-lpthread")
        output = w.run("./a.out", COPT_PROFILE="listed")
        self.assertIn("cblas_dgemm parameter number 4 had an illegal value", output)
        calls = [line.split() for line in (w.folder / "listed").read_text().splitlines()[2:]]
        self.assertEqual(len(calls), 2)
        for kernel, _, _, *sizes in calls:
            variant = blas[f"{kernel}_variant"]
            variant.restype = ctypes.c_char_p
            choice = variant(*(ctypes.c_int64(int(size.split("=")[1])) for size in sizes))
            self.assertIn(" ".join(sizes[:2]), choice.decode())

    def test_no_kernel_is_left_to_plain_loops(self):
        templates = re.findall(r"template: (\w+)", (w.folder / "copt_blas.lock").read_text())
        self.assertGreaterEqual(templates.count("contraction"), 8)
        self.assertNotIn("plain", templates)

    def test_a_faulty_shape_is_refused(self):
        for shape in ("zgemm:1x1x1", "dgemm:4x4", "dgemv:nn:4x4", "dgemm:0x1x1", "sgemv:4x4x"):
            self.assertIn(f"not '{shape}'", w.copt("--blas", "--blas-shape", shape, status=2))
