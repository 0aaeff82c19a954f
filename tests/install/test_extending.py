"""The template of the manual, added to an installed copt from a folder outside it."""

import re

from tests.install.project import SOURCE, ProjectTest

CALLER = """
#include "distances.h"
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    enum { M = 11, N = 37, K = 64 };
    static float a[M][K], b[K][N], d[M][N];
    for (int k = 0; k < K; k++) {
        for (int m = 0; m < M; m++) a[m][k] = m;
        for (int n = 0; n < N; n++) b[k][n] = n;
    }
    int wrong = distances(M, N, a[0], b[0], d[0]) != 0;
    for (int m = 0; m < M; m++)
        for (int n = 0; n < N; n++) wrong += d[m][n] != K * abs(m - n);
    printf("%d wrong, %s\\n", wrong, distances_variant(M, N));
}
"""


class ExtendingTest(ProjectTest):
    def setUp(self):
        super().setUp()
        self.copy_example("template")
        self.command = [self.copt_gen, "distances.yaml", "--templates", self.source]

    def test_an_outside_template_makes_a_right_library_with_no_rebuild(self):
        output = self.call(*self.command, "--set=M=any", "--set=N=any", "--no-tune")
        self.assertNotIn("warning", output)
        self.write("main.c", CALLER)
        self.call("cc", "main.c", "-Icopt-out", "copt-out/libdistances.a", "-lm", "-lpthread")
        self.assertRegex(self.call("./a.out"), r"^0 wrong, .*tiled rows=4 vectors=2")

    def test_its_code_is_vectorised_for_each_instruction_set(self):
        for target, vector in [("x86-64-v4", "zmm"), ("x86-64-v3", "ymm"), ("x86-64", "xmm")]:
            assembly = self.call(*self.command, "--target", target, "--emit", "asm")
            self.assertRegex(assembly, rf"addps\s.*{vector}")
            self.assertNotIn("warning", assembly)

    def test_the_manual_quotes_the_example_as_it_is(self):
        manual = (SOURCE / "docs/writing-a-template.md").read_text()
        example = " ".join((self.source / "tiled.lua").read_text().split())
        quotations = re.findall(r"```lua\n(.*?)```", manual, re.DOTALL)
        self.assertTrue(quotations)
        for quotation in quotations:
            self.assertIn(" ".join(quotation.split()), example)

    def test_every_function_that_templates_were_promised_is_still_there(self):
        promised = (SOURCE / "tests/formats/template-library.txt").read_text()
        modules = re.findall(r"^(\w+): (.*)", promised, re.MULTILINE)
        self.assertTrue(modules)
        for module, names in modules:
            source = (SOURCE / f"templates/lib/{module}.lua").read_text()
            defined = re.findall(r"^function \w+[.:](\w+)", source, re.MULTILINE)
            self.assertEqual(set(names.split()) - set(defined), set(), module)
