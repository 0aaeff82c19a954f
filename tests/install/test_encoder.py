"""examples/encoder: a tiny seeded model against NumPy, and the real one against ONNX Runtime."""

import json
import math
import os
import subprocess
import unittest
from pathlib import Path

import numpy as np
from project import ProjectTest

WIDTH, HEADS, INNER, LAYERS, PLACES = 24, 2, 40, 2, 48
VOCABULARY = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "cafe", "un", "##do", "##able", ",", "東", "a"]
SENTENCES = {
    "": [],
    "CAFÉ,undoable\t東東 unx": [4, 8, 5, 6, 7, 9, 9, 1],
    "a " * 35: [10] * 35,
    "undo " * 40: [5, 6] * 23,
}
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
ONNX_PYTHON = Path(os.environ.get("COPT_DEPS_DIR") or CACHE / "copt-deps") / "peers-onnx/bin/python"


def seeded_weights():
    shapes = {
        "embeddings.word_embeddings": (len(VOCABULARY), WIDTH),
        "embeddings.position_embeddings": (PLACES, WIDTH),
        "embeddings.token_type_embeddings": (2, WIDTH),
        "embeddings.LayerNorm": (WIDTH,),
    }
    layer = {f"attention.self.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value")}
    layer |= {"attention.output.dense": (WIDTH, WIDTH), "attention.output.LayerNorm": (WIDTH,)}
    layer |= {"intermediate.dense": (INNER, WIDTH), "output.dense": (WIDTH, INNER)}
    layer |= {"output.LayerNorm": (WIDTH,)}
    shapes |= {f"encoder.layer.{i}.{name}": s for i in range(LAYERS) for name, s in layer.items()}
    draws = np.random.default_rng(1)
    return {
        f"{name}.{part}": draws.normal(len(shape) == 1, 0.3, size).astype(np.float32)
        for name, shape in shapes.items()
        for part, size in (("weight", shape), ("bias", shape[0]))
    }


def save(folder, weights):
    header, data = {}, b""
    for name, values in weights.items():
        offsets = [len(data), len(data) + values.nbytes]
        header[name] = {"dtype": "F32", "shape": values.shape, "data_offsets": offsets}
        data += values.tobytes()
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    (folder / "model.safetensors").write_bytes(len(text).to_bytes(8, "little") + text + data)
    (folder / "vocab.txt").write_text("\n".join(VOCABULARY), encoding="utf-8")
    config = {"hidden_size": WIDTH, "num_attention_heads": HEADS, "intermediate_size": INNER}
    config |= {"num_hidden_layers": LAYERS, "vocab_size": len(VOCABULARY), "hidden_act": "gelu"}
    config |= {"max_position_embeddings": PLACES, "type_vocab_size": 2}
    (folder / "config.json").write_text(json.dumps(config))


def forward(weights, tokens):
    def dense(name, x):
        return x @ weights[f"{name}.weight"].T + weights[f"{name}.bias"]

    def norm(name, x):
        x = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + 1e-12)
        return x * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    x = weights["embeddings.word_embeddings.weight"][tokens].astype(np.float64)
    x += weights["embeddings.position_embeddings.weight"][: len(tokens)]
    x = norm("embeddings", x + weights["embeddings.token_type_embeddings.weight"][0])
    for layer in (f"encoder.layer.{i}" for i in range(LAYERS)):
        q, k, v = (
            dense(f"{layer}.attention.self.{name}", x).reshape(len(tokens), HEADS, -1)
            for name in ("query", "key", "value")
        )
        odds = np.exp(np.einsum("thd,shd->hts", q, k) / math.sqrt(WIDTH / HEADS))
        mixed = np.einsum("hts,shd->thd", odds / odds.sum(2, keepdims=True), v).reshape(x.shape)
        x = norm(f"{layer}.attention.output", x + dense(f"{layer}.attention.output.dense", mixed))
        u = dense(f"{layer}.intermediate.dense", x)
        hidden = u * (1 + np.vectorize(math.erf)(u / math.sqrt(2))) / 2
        x = norm(f"{layer}.output", x + dense(f"{layer}.output.dense", hidden))
    return x.mean(0) / np.linalg.norm(x.mean(0))


class Encoder(ProjectTest):
    def build(self, *options):
        self.copy_example("encoder")
        self.keep_general_kernel("layer.yaml", "T")
        self.call("cmake", "-S", ".", "-B", self.out, "-DCOPT_NO_TUNE=ON", *options)
        self.call("cmake", "--build", self.out)

    def encode(self, text, *options):
        command = [self.out / "encode", *options, self.root]
        return subprocess.run(command, input=text, capture_output=True, check=False)

    def lines(self, *options):
        done = self.encode("\n".join(SENTENCES).encode(), *options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return [[float(word) for word in line.split()] for line in done.stdout.splitlines()]

    def assert_refuses(self, text, cause):
        done = self.encode(text)
        self.assertEqual(done.returncode, 1)
        self.assertIn(cause, done.stderr.decode())

    def test_a_tiny_model_matches_numpy_and_bad_input_is_named(self):
        sizes = {"WIDTH": WIDTH, "HEADS": HEADS, "INNER": INNER}
        self.build(*(f"-DENCODER_{name}={value}" for name, value in sizes.items()))
        weights, tokens = seeded_weights(), [[2, *each, 3] for each in SENTENCES.values()]
        save(self.root, weights)
        self.assertEqual(self.lines("--tokens"), tokens)
        np.testing.assert_allclose(self.lines(), [forward(weights, t) for t in tokens], atol=1e-5)

        self.assert_refuses(b"a\n\xff\n", "line 2: Invalid UTF-8")
        model, config = self.root / "model.safetensors", self.root / "config.json"
        model.write_bytes(model.read_bytes()[:-1])
        self.assert_refuses(b"", "output.LayerNorm.bias is cut short")
        save(self.root, weights | {"embeddings.LayerNorm.bias": np.zeros(3, np.float32)})
        self.assert_refuses(b"", "embeddings.LayerNorm.bias is not F32 of 24 x 1")
        config.write_text(config.read_text().replace(f": {INNER},", ": 64,"))
        self.assert_refuses(b"", "-DENCODER_INNER=64")

    @unittest.skipUnless(
        "ENCODER_MODEL" in os.environ and ONNX_PYTHON.exists(),
        "needs scripts/setup bench, and ENCODER_MODEL to name a folder from fetch.py --peer",
    )
    def test_the_real_model_matches_onnx_runtime(self):
        self.build()
        self.call(ONNX_PYTHON, "compare.py", self.out / "encode", os.environ["ENCODER_MODEL"])
