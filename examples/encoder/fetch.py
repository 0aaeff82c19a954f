"""Downloads all-MiniLM-L6-v2 from Hugging Face into a folder. It needs huggingface_hub."""

import argparse

from huggingface_hub import hf_hub_download

MODEL = "sentence-transformers/all-MiniLM-L6-v2"
ONNX_MODEL = "Xenova/all-MiniLM-L6-v2"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("--peer", action="store_true", help="also get what ONNX Runtime needs")
    options = parser.parse_args()
    files = [(MODEL, name) for name in ("config.json", "vocab.txt", "model.safetensors")]
    files += [(MODEL, "tokenizer.json"), (ONNX_MODEL, "onnx/model.onnx")] if options.peer else []
    for repository, name in files:
        print(hf_hub_download(repository, name, local_dir=options.folder))


if __name__ == "__main__":
    main()
