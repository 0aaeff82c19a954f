"""Compares `encode` with Hugging Face's tokeniser and ONNX Runtime, on sentences of every kind.

usage: compare.py ENCODE FOLDER      where `fetch.py --peer` has filled the folder
"""

import subprocess
import sys

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

LEAST_COSINE = 0.9999
MOST_TOKENS = 512
SENTENCES = [
    "",
    "The quick brown fox jumps over the lazy dog.",
    "Crème BRÛLÉE, naïve İstanbul & Straße: it's $3.50 (¿qué?) — “quoted”…",
    "東京タワーと 서울, Москва, Αθήνα, القاهرة, दिल्ली 🙂",
    "tabs\tand\u00a0odd\u2003spaces, zero\u200bwidth, soft\u00adhyphen, bell\x07 and \ufffd",
    "antidisestablishmentarianism " + "x" * 100 + " " + "y" * 101,
]
WORDS = "a library that times its own loops will often beat one that was tuned for another machine"


def main() -> int:
    program, folder = sys.argv[1:]
    lengths = [1, 5, 14, 30, 31, 61, 126, 255, 510, 700]
    sentences = SENTENCES + [" ".join((WORDS.split() * 50)[:length]) for length in lengths]

    def ours(*options: str) -> list[str]:
        text = "".join(f"{sentence}\n" for sentence in sentences)
        command = [program, *options, folder]
        return subprocess.check_output(command, input=text, encoding="utf-8").splitlines()

    tokenizer = Tokenizer.from_file(f"{folder}/tokenizer.json")
    tokenizer.no_padding()
    tokenizer.enable_truncation(MOST_TOKENS)
    session = onnxruntime.InferenceSession(f"{folder}/onnx/model.onnx")
    failed = False
    for sentence, tokens, embedding in zip(sentences, ours("--tokens"), ours(), strict=True):
        ids = np.array([tokenizer.encode(sentence).ids])
        inputs = {"input_ids": ids, "attention_mask": ids * 0 + 1, "token_type_ids": ids * 0}
        theirs = session.run(None, inputs)[0][0].mean(axis=0, dtype=np.float64)
        mine = np.array(embedding.split(), np.float64)
        cosine = mine @ theirs / np.linalg.norm(mine) / np.linalg.norm(theirs)
        same = [int(token) for token in tokens.split()] == ids[0].tolist()
        print(f"{ids.size:3} tokens, {'the same' if same else 'DIFFERENT'}; cosine {cosine:.12f}")
        failed |= not (same and cosine >= LEAST_COSINE)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
