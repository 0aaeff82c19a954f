"""examples/poisson against conjugate gradients in NumPy."""

import re
from pathlib import Path

import numpy as np
from project import ProjectTest

HAS_OPENCL = any(Path("/etc/OpenCL/vendors").glob("*.icd"))


def residuals(n, steps):
    places = np.arange(1, n + 1) / (n + 1)
    u, v, w = np.meshgrid(*[4 * places * (1 - places)] * 3)
    r = p = 8 * (u * v + v * w + w * u) / (n + 1) ** 2
    norms = [np.linalg.norm(r)]
    for _ in range(steps):
        halo = np.pad(p, 1)
        around = sum(np.roll(halo, by, axis) for by in (-1, 1) for axis in range(3))
        q = 6 * p - around[1:-1, 1:-1, 1:-1]
        r = r - norms[-1] ** 2 / np.vdot(p, q) * q
        norms.append(np.linalg.norm(r))
        p = r + (norms[-1] / norms[-2]) ** 2 * p
    return norms


class Poisson(ProjectTest):
    def assert_solves(self, n, where):
        output = self.call(self.out / "poisson", str(n), where)
        found = [float(each) for each in re.findall(r": residual (\S+)", output)][:3]
        np.testing.assert_allclose(found, residuals(n, 20)[::10] if n > 1 else [6], rtol=1e-7)
        self.assertLess(float(output.split()[-1]), 1e-9)

    def test_it_takes_the_steps_of_numpy_in_three_passes_each(self):
        self.copy_example("poisson")
        self.keep_general_kernel("iterate.yaml", "N")
        options = ["-DCOPT_NO_TUNE=ON", f"-DPOISSON_OPENCL={HAS_OPENCL}"]
        self.call("cmake", "-S", ".", "-B", self.out, *options)
        self.call("cmake", "--build", self.out)
        plans = self.call(self.copt_gen, "iterate.yaml", "--emit", "plan").split("\n# ")
        self.assertEqual([plan.count("\ngroup ") for plan in plans[:2]], [3, 3])
        for n, where in ((1, "cpu"), (21, "cpu"), (1, "opencl"), (21, "opencl")):
            with self.subTest(n=n, where=where):
                if where == "opencl" and not HAS_OPENCL:
                    self.skipTest("needs an OpenCL driver")
                self.assert_solves(n, where)
