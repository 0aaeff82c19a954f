"""The cost of a 1 x 1 x 1 call through the generated module `kernel`, and through NumPy."""

import importlib
import json
import timeit

import numpy as np

CALLS, ROUNDS = 1000, 50
STATEMENTS = {
    "a 1x1x1 call from Python (µs)": "product(a, b, c)",
    "the same, allocating its output (µs)": "product(a, b)",
    "numpy.matmul into a given output (µs)": "matmul(a, b, c)",
}


def main() -> None:
    names = {"product": importlib.import_module("kernel").product, "matmul": np.matmul}
    names |= {name: np.ones((1, 1), np.float32) for name in "abc"}
    timers = {label: timeit.Timer(text, globals=names) for label, text in STATEMENTS.items()}
    rounds = [
        {label: timer.timeit(CALLS) for label, timer in timers.items()} for _ in range(ROUNDS)
    ]
    print(json.dumps({label: min(r[label] for r in rounds) / CALLS * 1e6 for label in timers}))


if __name__ == "__main__":
    main()
