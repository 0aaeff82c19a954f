"""The sentence encoder in ONNX Runtime, with every graph optimisation and bound inputs and outputs.

ENCODER_ONNX names the model's file. As a program, this rewrites a model with the runtime's offline
optimiser for transformers, which fuses more than a session does.
"""

import os
import sys
from functools import cache
from typing import Any

import numpy as np
import onnxruntime

from bench.peers.python_peer import Array


@cache
def _session() -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_ALL
    options.intra_op_num_threads = int(os.environ.get("OMP_NUM_THREADS", 1))
    options.add_session_config_entry("session.intra_op.allow_spinning", "1")
    return onnxruntime.InferenceSession(
        os.environ["ENCODER_ONNX"], options, providers=["CPUExecutionProvider"]
    )


@cache
def _binding(length: int, width: int) -> tuple[Any, list[Array], Array]:
    """The inputs start with the tokens. All must outlive the binding."""
    binding, inputs = _session().io_binding(), []
    types = {each.name: each.type for each in _session().get_inputs()}
    for name, value in (("input_ids", 0), ("attention_mask", 1), ("token_type_ids", 0)):
        inputs.append(np.full((1, length), value, np.int64 if "64" in types[name] else np.int32))
        binding.bind_input(name, "cpu", 0, inputs[-1].dtype, (1, length), inputs[-1].ctypes.data)
    states = np.zeros((1, length, width), np.float32)
    binding.bind_output("last_hidden_state", "cpu", 0, np.float32, states.shape, states.ctypes.data)
    return binding, inputs, states[0]


def encode(tokens: Array, embedding: Array) -> None:
    binding, inputs, states = _binding(len(tokens), len(embedding))
    inputs[0][0] = tokens
    _session().run_with_iobinding(binding)
    np.add.reduce(states, out=embedding)
    embedding /= np.sqrt(embedding @ embedding)


if __name__ == "__main__":
    from onnxruntime.transformers.optimizer import optimize_model

    optimize_model(sys.argv[1], "bert", 12, 384, opt_level=0).save_model_to_file(sys.argv[2])
