import unittest

from support import Workspace, need

LONG = "a" * 100

PROGRAM = f"""
program main
  use, intrinsic :: iso_c_binding
  use product_kernels
  implicit none
  integer(c_int64_t), parameter :: m = 2, n = 4, k = 3
  real(c_float) :: a(k, m), b(n, k), c(n, m)
  integer(c_int8_t), allocatable :: packed(:)
  complex(c_double_complex) :: total
  integer :: i
  a = reshape([(real(i), i = 1, 6)], shape(a))
  b = reshape([(real(i * i), i = 1, 12)], shape(b))
  allocate(packed(product_pack_B_size(n, k)))
  if (product_pack_B(n, k, b, packed) /= 0) stop 1
  if (product(m, n, k, a, packed, c) /= 0) stop 2
  if (any(abs(c - matmul(b, a)) > 0)) stop 3
  if (PRODUCT_(k, (0.5, 2.0), [1_c_int32_t, 2, 4], logical(.true., c_bool), total) /= 0) stop 4
  if (abs(total - (3.5d0, 14d0)) > 0) stop 5
  if ({LONG[:57]}_(3_c_int8_t, packed) /= 0 .or. packed(1) /= 4) stop 6
  print '(a)', product_variant(m, n, k), copt_strerror(product(-m, n, k, a, packed, c))
end program
"""


class Module(unittest.TestCase):
    def test_a_standard_program_calls_kernels_whose_names_clash_or_are_too_long(self):
        need("gfortran")
        w = Workspace()
        specs = [
            w.spec(
                "product",
                "M: any, N: any, K: any",
                {"A": "f32[M, K]", "B": "f32[K, N] packed"},
                {"C": "f32[M, N]"},
                "C[m, n] = sum(A[m, k] * B[k, n] for k)",
            ),
            w.spec(
                "PRODUCT",
                "N: any",
                {"n": "c64", "c_int": "i32[N]", "_flag": "bool"},
                {"product_": "c128"},
                "product_ = where(_flag, n * sum(c_int[i] for i), 0)",
            ),
            w.spec(
                LONG, "", {LONG + "x": "i8"}, {LONG + "y": "i8[1]"}, f"{LONG}y[i] = {LONG}x + 1"
            ),
        ]
        w.copt(*specs, "--name", "product", "--fortran")
        module = (w.folder / "product.f90").read_text()
        self.assertIn("! f32[M, K], here A(K, M)", module)
        self.assertLessEqual(max(map(len, module.splitlines())), 132)
        (w.folder / "main.f90").write_text(PROGRAM)
        strict = ["-std=f2008", "-Wall", "-Wextra", "-Werror", "-Wno-intrinsic-shadow"]
        w.run("gfortran", *strict, "product.f90", "main.f90", "libproduct.a", "-lpthread")
        self.assertRegex(w.run("./a.out"), "general: .*\na size or extent is negative")
