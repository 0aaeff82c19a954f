"""The JSON Schema for editors agrees with copt-gen on what a spec is."""

import json
import unittest

from tests.install.project import SOURCE, ProjectTest, prefix

try:
    import jsonschema
    import yaml
except ImportError as error:
    raise unittest.SkipTest(f"needs Python's {error.name}") from error

SPEC = {
    "name": "twice",
    "sizes": {"N": "any"},
    "inputs": {"x": "f32[N]"},
    "outputs": {"y": "f32[N]"},
    "compute": "y[i] = 2 * x[i]",
}

TYPES = "f64 f32 f16 bf16 i64 i32 i16 i8 u64 u32 u16 u8 bool c64 c128 float32 uint8"
WORDS = ["colmajor", "strides((N + 1) // 2, 1)", "pad(-inf)", "clamp", "wrap", "mirror", "packed"]
DATA = ["uniform(-1, 2.5)", 3, 0.5, "1e-3", "-inf", "some/x.npy", "a.mtx"]

GOOD = [
    *({"inputs": {"x": name}} for name in TYPES.split()),
    *({"inputs": {"x": f"f32[N, 2 * N] {word} align(64)"}} for word in WORDS),
    *({"tune": {"data": {"x": value}}} for value in DATA),
    {"sizes": {"H": 0, "R": "any", "N": "(H + 2 - R) // 2 + 1"}},
    {"compute": ["t[i] = x[i]", "y[i] = t[i] + where(i > 0, y[i - 1], 0) for i in 0..N forward"]},
    {"numerics": {"accumulate": "compensated", "deterministic": True, "multiply": "tf32"}},
    {"numerics": {"accumulate": "f64", "multiply": "bf16"}},
    {"tune": {"shapes": [{"N": 4}, {"N": "1..4096"}, {"N": "any"}]}},
    {"tune": {"shapes": {"N": 4}}},
    {"inputs": None, "x-anchors": {}},
]

BAD = [
    *({"name": name} for name in ["2x", "a-b", "main", "copt_x", "_x", 3]),
    *({"sizes": {"N": size}} for size in [-1, 1.5, [4], None]),
    *({"inputs": {"x": x}} for x in ["f31[N]", "f32[N", "f32[N] clam", "f32[N] pad", ["f32"]]),
    *({"compute": compute} for compute in ["", "2 * x[i]", [], {"y": 1}]),
    *({"tune": {"shapes": shapes}} for shapes in [4, [4], [{"N": -1}], [{"N": "1..."}]]),
    *({"tune": {"data": {"x": value}}} for value in ["x.csv", "uniform(1)", [1, 2]]),
    {"sizes": {"N": "any", "2M": 1}},
    {"outputs": {}},
    {"outputs": {"y": "f32[N] packed"}},
    {"numerics": {"accumulate": "f16"}},
    {"numerics": {"deterministic": "maybe"}},
    {"numerics": {"fast": True}},
    {"tune": {"shape": []}},
    {"input": {}},
]


class SchemaTest(ProjectTest):
    def setUp(self):
        super().setUp()
        schema = json.loads((prefix() / "share/copt/spec.schema.json").read_text())
        jsonschema.Draft7Validator.check_schema(schema)
        self.validator = jsonschema.Draft7Validator(schema)

    def test_accepts_every_spec_of_the_project(self):
        folders = ["specs", "examples", "tests/templates"]
        paths = [path for folder in folders for path in (SOURCE / folder).rglob("*.yaml")]
        self.assertGreater(len(paths), 30)
        for path in paths:
            with self.subTest(path):
                self.validator.validate(yaml.safe_load(path.read_text()))

    def test_accepts_each_form_of_the_language(self):
        for change in GOOD:
            with self.subTest(change):
                self.validator.validate(SPEC | change)

    def test_refuses_specs_that_copt_refuses(self):
        lacking = [{key: SPEC[key] for key in SPEC if key != gone} for gone in ["name", "compute"]]
        for spec in [SPEC | change for change in BAD] + lacking:
            with self.subTest(spec):
                self.assertFalse(self.validator.is_valid(spec))
                (self.source / "bad.yaml").write_text(yaml.safe_dump(spec, sort_keys=False))
                output = self.call(self.copt_gen, "bad.yaml", "--emit", "plan", fails=True)
                self.assertRegex(output, r"^bad\.yaml:\d+:\d+: error")
