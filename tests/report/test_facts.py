"""What the JSON says, for runs that time and runs that do not."""

import os
import unittest

import runs


def changes(variant):
    return {change["title"]: change for change in variant["priorities"]}


def changed_lines(change):
    return [(line["line"], line["after"].strip()) for line in change["lines"]]


class Untimed(unittest.TestCase):
    def test_every_variant_says_that_it_was_not_timed(self):
        facts = runs.untimed().facts
        self.assertEqual((facts["format"], facts["version"]), ("copt report", 1))
        self.assertEqual([k["name"] for k in facts["kernels"]], ["layer", "flip"])
        for variant in runs.untimed().variants:
            self.assertEqual(variant["summary"]["speeds"] + variant["searches"], [])
            self.assertTrue(variant["summary"]["not_measured"])
            self.assertTrue(variant["scaling"]["not_measured"])
            self.assertTrue(all(c["gain_is_estimate"] for c in variant["priorities"]))

    def test_a_second_run_leaves_the_files_alone(self):
        first = runs.untimed()
        dates = [path.stat().st_mtime_ns for path in (first.page, first.data)]
        runs.untimed.__wrapped__()
        self.assertEqual([path.stat().st_mtime_ns for path in (first.page, first.data)], dates)

    def test_errors_and_hazards_come_from_the_checks(self):
        numerics = runs.untimed().variant("layer M=2")["numerics"]
        (error,) = numerics["errors"]
        self.assertTrue(0 < error["largest_error"] < error["largest_bound"] < 1e-3, error)
        (hazard,) = numerics["hazards"]
        self.assertEqual(hazard["line"], 8)
        self.assertIn("log1p", hazard["message"])
        (copy,) = runs.untimed().variant("flip")["numerics"]["errors"]
        self.assertTrue(copy["exact"] == copy["compared"] > 0)

    def test_each_element_is_counted_once(self):
        errors = runs.total().variants[0]["numerics"]["errors"]
        self.assertEqual([e["compared"] for e in errors], [1, 2 * 3 * 40])

    def test_a_bound_that_says_little_is_marked(self):
        long_sum, square = runs.total().variants[0]["numerics"]["errors"]
        self.assertEqual((long_sum["bound_is_loose"], square["bound_is_loose"]), (True, False))
        self.assertLess(long_sum["relative_error"], 1e-4)
        self.assertIn("The bound of <code>s</code> is a worst case", runs.total().page.read_text())

    def test_complex_accesses_have_the_specs_subscripts(self):
        accesses = runs.total().variants[0]["memory"]["accesses"]
        self.assertEqual({a["access"] for a in accesses}, {"x[i]", "w[b, j]", "z[b, j]"})

    def test_the_working_set_and_strides_are_the_specs(self):
        memory = runs.untimed().variant("layer M=2")["memory"]
        self.assertEqual([x["bytes"] for x in memory["arrays"]], [192, 3072, 256])
        self.assertEqual(memory["working_sets"][0]["fits"], "L1")
        accesses = runs.untimed().variant("flip")["memory"]["accesses"]
        self.assertEqual([a["pattern"] for a in accesses], ["contiguous", "strided"])

    def test_plain_loops_come_with_each_templates_reason(self):
        (group,) = runs.plain().variants[0]["groups"]
        self.assertIn("only the plain loops", group["simd"]["not_vectorised"])
        self.assertEqual(group["simd"]["counts"][0]["vector_arithmetic"], 0)
        self.assertIn({"template": "map", "reason": runs.MARKUP}, group["declined_by"])

    def test_a_change_is_offered_only_where_it_applies_and_names_its_line(self):
        layer = changes(runs.untimed().variant("layer M=2"))
        flip = changes(runs.untimed().variant("flip"))
        self.assertEqual(
            changed_lines(layer["Pack W"]),
            [(3, 'inputs: {X: "f32[M, 24]", W: "f32[24, 32] packed"}')],
        )
        self.assertEqual(changed_lines(flip["Make X row-major"]), [(4, "X: f64[N, 40]")])
        self.assertEqual([n for n, _ in changed_lines(flip["Compute in f32"])], [4, 6])
        self.assertIn("Fix the sizes", flip)
        self.assertFalse({c["kind"] for c in layer.values()} & {"layout", "fixed_size"})
        self.assertNotIn("packed", {c["kind"] for c in flip.values()})

    def test_changes_are_ranked_and_give_valid_specs(self):
        for variant in runs.untimed().variants + runs.plain().variants[:1]:
            gains = [change["gain"] for change in variant["priorities"]]
            self.assertEqual(gains, sorted(gains, reverse=True))
            for change in variant["priorities"]:
                lines = runs.SPECS[change["file"]].splitlines()
                for line in change["lines"]:
                    self.assertEqual(lines[line["line"] - 1], line["before"])
                    lines[line["line"] - 1] = line["after"]
                (runs.FOLDER / "changed.yaml").write_text("\n".join(lines))
                done = runs.copt_gen("changed.yaml", "--emit=plan")
                self.assertEqual(done.returncode, 0, done.stderr)

    def test_an_opencl_variant_has_its_launches(self):
        if runs.copt_gen("--target=opencl", "--emit=plan", runs.SOURCE / "specs/sum.yaml").stderr:
            self.skipTest("needs an OpenCL device")
        gpu = runs.Run("device", "twice.yaml", "--no-tune", "--target=opencl").variants[0]["gpu"]
        (launch,) = gpu["launches"]
        self.assertTrue(1 <= launch["work_group"][0] <= gpu["max_work_group"])
        self.assertEqual({a["outlook"] for a in gpu["estimated_coalescing"]}, {"coalesced"})
        self.assertEqual(gpu["transfers"], [])

    def test_exploring_is_refused_where_nothing_is_timed(self):
        done = runs.copt_gen("twice.yaml", "--explore", "--no-tune")
        self.assertEqual(done.returncode, 2)
        self.assertIn("--explore", done.stderr)


class Timed(unittest.TestCase):
    def test_a_tuned_variant_has_speeds_roofs_and_its_search(self):
        variant = runs.explored().variants[0]
        speed = variant["summary"]["speeds"][0]
        self.assertEqual(speed["bytes"], 8 * speed["operations"])
        self.assertAlmostEqual(speed["bytes_per_second"] * speed["seconds"] / speed["bytes"], 1, 4)
        levels = [level["name"] for level in variant["summary"]["roofs"]["levels"]]
        self.assertEqual((levels[0], levels[-1]), ("L1", "memory"))
        (search,) = variant["searches"]
        self.assertEqual(min(t["relative_time"] for t in search["trials"]), 1)
        self.assertEqual([p["name"] for p in search["parameters"]], ["idle"])

    @unittest.skipIf(len(os.sched_getaffinity(0)) < 2, "needs two cores")
    def test_scaling_is_timed_at_each_count(self):
        scaling = runs.explored().variant("twice general")["scaling"]
        for kind in ("strong", "weak"):
            self.assertEqual([p["threads"] for p in scaling[kind]["points"]], [1, 2])
        half, whole = (int(p["shape"][2:]) for p in scaling["weak"]["points"])
        self.assertAlmostEqual(2 * half, whole, delta=1)

    def test_exploring_measures_every_change(self):
        tried = runs.explored().variants[0]["priorities"]
        self.assertLessEqual({"fixed_size", "narrower_type"}, {c["kind"] for c in tried})
        for change in tried:
            self.assertFalse(change["gain_is_estimate"], change)
            self.assertAlmostEqual(
                change["gain"], change["seconds_before"] / change["seconds_after"], 3
            )

    def test_a_locked_run_times_nothing_and_ships_the_same_code(self):
        archive = runs.explored().page.with_name("libexplored.a")
        before = archive.read_bytes()
        for path in (runs.explored().page, runs.explored().data):
            self.addCleanup(path.write_bytes, path.read_bytes())
        locked = runs.tune("explored").variants[0]
        self.assertIn("came from the lock", locked["summary"]["not_measured"])
        self.assertEqual(archive.read_bytes(), before)
