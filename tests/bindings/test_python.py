import ctypes
import importlib
import sys
import unittest

from support import Workspace, numpy

np = numpy()
equal = np.testing.assert_array_equal


def setUpModule():
    global kernels
    w = Workspace()
    specs = [
        w.spec(
            "product",
            "M: any, N: any, K: any, lda: any, ldc: any",
            {"A": "f32[M, K] strides(lda, 1)", "B": "f32[K, N] colmajor"},
            {"C": "f32[M, N] strides(ldc, 1)"},
            "C[m, n] = sum(A[m, k] * B[k, n] for k)",
        ),
        w.spec(
            "len",
            "N: any, R: any, P: (N + 1) // 2",
            {"x": "i32[2 * N + 1]"},
            {"y": "i32[P] align(64)", "z": "i32[R]", "total": "i32"},
            "y[p] = x[2 * p]",
            "z[r] = 7 for r in 1..R",
            "total = sum(x[i] for i)",
        ),
        w.spec(
            "lambda",
            "class: any",
            {"def": "f64", "_n": "u8", "h": "f16", "b": "bf16", "x": "f16[class]"},
            {"is": "f64[class]"},
            "is[i] = def * x[i] + is[i] + _n + h + b",
        ),
        w.spec(
            "dense",
            "M: any, N: any, K: any",
            {"X": "f32[M, K]", "W": "f32[K, N] packed"},
            {"Y": "f32[M, N]"},
            "Y[m, n] = sum(X[m, k] * W[k, n] for k)",
        ),
        w.spec(
            "turn",
            "L: any, step: any",
            {"a": "c64", "b": "c128", "x": "c64[2 ** L] strides(step)"},
            {"y": "c128[2 ** L]"},
            "y[i] = a * x[i] + b",
        ),
    ]
    w.copt(*specs, "--name", "pass", "--python")
    sys.path.insert(0, str(w.folder))
    kernels = importlib.import_module("pass_")


def numbers(*shape):
    return np.random.default_rng(1).integers(-4, 5, shape).astype(np.float32)


def operands(m=5, n=7, k=3):
    return numbers(m, k), np.asfortranarray(numbers(k, n))


class Calls(unittest.TestCase):
    def test_sizes_come_from_shapes_and_outputs_are_allocated(self):
        for shape in [(5, 7, 3), (1, 1, 1), (1, 9, 4), (9, 1, 4), (0, 3, 2), (3, 2, 0), (5, 7, 3)]:
            a, b = operands(*shape)
            c = kernels.product(a, b)
            equal(c, a @ b)
            self.assertTrue(c.flags.c_contiguous and c.dtype == np.float32)

    def test_views_are_used_in_place_with_their_strides(self):
        _, b = operands()
        a, whole = numbers(10, 9)[::2, 2:5], np.full((5, 11), 99, np.float32)
        c = whole[:, 1:8]
        self.assertIs(kernels.product(a, b, c), c)
        equal(c, a @ b)
        equal(whole[:, [0, 8, 9, 10]], 99)
        rows = np.broadcast_to(a[0], (5, 3))
        equal(kernels.product(rows, b), rows @ b)
        self.assertEqual(kernels.product(a, b, ldc=16).strides, (64, 4))

    def test_a_size_is_found_from_a_derived_extent_and_another_by_keyword(self):
        x = np.arange(11, dtype=np.int32)
        y, z, total = kernels.len(x, R=3)
        equal(y, [0, 2, 4])
        equal(z, [0, 7, 7])
        self.assertEqual((type(total), total, y.ctypes.data % 64), (np.int32, 55, 0))
        equal(kernels.len(x, z=np.ones(2, np.int32))[1], [1, 7])

    def test_keywords_serve_as_names_and_scalars_are_converted(self):
        y = np.ones(3)
        kernels.lambda_(def_=0.1, arg_n=200, h=0.5, b=-3, x=np.float16([1, 2, 4]), is_=y)
        np.testing.assert_allclose(y, [198.6, 198.7, 198.9], rtol=1e-14)

    def test_complex_arrays_count_in_whole_elements(self):
        x = numbers(48).view(np.complex64)[::3]
        equal(kernels.turn(2 - 1j, 3, x), (2 - 1j) * x + 3)
        with self.assertRaisesRegex(ValueError, r"x has the shape \(7,\)"):
            kernels.turn(1, 1j, x[1:])

    def test_a_packed_input_carries_its_shape(self):
        x, w = numbers(4, 33), numbers(33, 21)
        equal(kernels.dense(x, kernels.dense_pack_W(w)), x @ w)
        with self.assertRaisesRegex(TypeError, "W must come from dense_pack_W"):
            kernels.dense(x, w)
        with self.assertRaisesRegex(ValueError, r"W has the shape \(32, 21\).*K = 33 \(from X\)"):
            kernels.dense(x, kernels.dense_pack_W(w[1:]))

    def test_the_variant_is_described_and_the_call_releases_the_gil(self):
        self.assertIn("general", kernels.dense_variant(1, 2, 3))
        self.assertFalse(kernels._copt_dense.function._flags_ & ctypes._FUNCFLAG_PYTHONAPI)


class Modules(unittest.TestCase):
    def test_two_modules_share_one_pool_and_keep_their_own_kernels(self):
        w = Workspace()
        for name, factor in [("double", 2), ("triple", 3)]:
            arrays = {"x": "f32[1000000]"}, {"y": "f32[1000000]"}
            spec = w.spec("scale", "", *arrays, f"y[i] = {factor} * x[i]")
            w.copt(spec, "--name", f"to_{name}", "--python", "--threads", "2")
        script = """
import os, numpy, to_double, to_triple
x, before = numpy.ones(1000000, "f4"), len(os.listdir("/proc/self/task"))
to_triple.copt_set_threads(3)
for module in to_double, to_triple:
    print(module.scale(x)[-1], len(os.listdir("/proc/self/task")) - before)
"""
        output = w.run(sys.executable, "-c", script, PYTHONPATH=".", COPT_NUM_THREADS="1")
        self.assertEqual(output.split(), ["2.0", "2", "3.0", "2"])


class Refusals(unittest.TestCase):
    def refused(self, kind, message, function, *arguments, **keywords):
        for _ in range(2):  # the second call may find a plan
            with self.assertRaisesRegex(kind, message):
                function(*arguments, **keywords)

    def test_arrays_that_do_not_fit(self):
        a, b = operands()
        c = kernels.product(a, b)
        kernels.product(a, b, c)
        frozen = c.copy()
        frozen.flags.writeable = False
        odd = np.zeros(61, np.uint8)[1:].view(np.float32).reshape(5, 3)
        repeated = np.lib.stride_tricks.as_strided(c, strides=(4, 4))
        for kind, message, *arguments in [
            (TypeError, "A must be a NumPy array, not list", a.tolist(), b),
            (TypeError, "A must be a NumPy array, not NoneType", None, b),
            (TypeError, "A must have the dtype float32, not float64", a.astype(float), b),
            (TypeError, "A must have the dtype float32, not >f4", a.astype(">f4"), b),
            (ValueError, r"A has the shape \(3,\), but is f32\[M, K\]", a[0], b),
            (ValueError, r"B has the shape \(2, 7\).* K = 3 \(from A\)", a, b[1:]),
            (ValueError, r"B has the strides \(7, 1\)", a, np.ascontiguousarray(b)),
            (ValueError, r"A has the strides \(-3, 1\)", a[::-1], b),
            (ValueError, "A is not aligned", odd, b),
            (ValueError, "C is an output, but is read-only", a, b, frozen),
            (ValueError, "overlap", a, b, repeated),
        ]:
            self.refused(kind, f"^product: .*{message}", kernels.product, *arguments)
        self.refused(ValueError, r"M = 4 \(given\)", kernels.product, a, b, M=4)

    def test_an_output_may_interleave_with_an_input_but_not_overlap_it(self):
        _, b = operands()
        whole = numbers(5, 10)
        equal(kernels.product(whole[:, :3], b, whole[:, 3:]), whole[:, :3] @ b)
        before = whole.copy()
        self.refused(ValueError, "C overlaps A", kernels.product, whole[:, :3], b, whole[:, 2:9])
        equal(whole, before)

    def test_sizes_that_are_unknown_or_impossible(self):
        x = np.zeros(11, np.int32)
        self.refused(TypeError, "do not settle R", kernels.len, x)
        self.refused(ValueError, r"x has the shape \(10,\)", kernels.len, x[1:], R=1)
        self.refused(ValueError, "R must be from 0", kernels.len, x, R=-1)
        self.refused(TypeError, "R must be a whole number", kernels.len, x, R=2.5)

    def test_a_broken_promise_of_alignment(self):
        y = kernels.len(np.zeros(15, np.int32), R=1)[0]
        x = np.zeros(11, np.int32)
        self.refused(ValueError, "y must be aligned to 64 bytes", kernels.len, x, y[1:], R=1)

    def test_faulty_scalars_and_a_missing_updated_output(self):
        x, y = np.ones(2, np.float16), np.ones(2)
        self.refused(OverflowError, "arg_n .* u8, not 256", kernels.lambda_, 1, 256, 0, 0, x, y)
        self.refused(TypeError, "arg_n .* u8, not 1.5", kernels.lambda_, 1, 1.5, 0, 0, x, y)
        self.refused(TypeError, "def_ .* f64, not 'a'", kernels.lambda_, "a", 1, 0, 0, x, y)
        self.refused(TypeError, "is_ .* old values are read", kernels.lambda_, 1, 1, 0, 0, x)
