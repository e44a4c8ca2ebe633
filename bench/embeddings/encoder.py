"""Serves all-MiniLM-L6-v2 at /v1/embeddings on loopback, with ONNX Runtime.

The first run downloads the model (90 MB) from Hugging Face.
"""

import argparse
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from tokenizers import Padding, Tokenizer, Truncation

REPOSITORY = "Xenova/all-MiniLM-L6-v2"  # sentence-transformers' model, as ONNX
MAX_TOKENS = 256  # where sentence-transformers cuts a text for this model


class Encoder:
    def __init__(self, threads: int) -> None:
        self.tokenizer = Tokenizer.from_file(hf_hub_download(REPOSITORY, "tokenizer.json")).compile()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        self.session = onnxruntime.InferenceSession(hf_hub_download(REPOSITORY, "onnx/model.onnx"), options)
        self.lock = threading.Lock()  # one batch already uses every thread

    def encode(self, texts: list[str]) -> list[list[float]]:
        """Returns the mean of each text's token vectors, scaled to length 1."""
        with self.lock:
            tokens = self.tokenizer.encode_batch(texts, padding=Padding(), truncation=Truncation(MAX_TOKENS))
            ids = np.array([t.ids for t in tokens], dtype=np.int64)
            mask = np.array([t.attention_mask for t in tokens], dtype=np.int64)
            inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
            states = self.session.run(None, inputs)[0]
        sums = (states * mask[:, :, None]).sum(axis=1)
        return (sums / np.linalg.norm(sums, axis=1, keepdims=True)).tolist()


def handler(encoder: Encoder) -> type[BaseHTTPRequestHandler]:
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_POST(self) -> None:
            if self.path != "/v1/embeddings":
                self.send_error(404)
                return
            try:
                texts = json.loads(self.rfile.read(int(self.headers["Content-Length"])))["input"]
                vectors = encoder.encode([texts] if isinstance(texts, str) else texts)
            except (KeyError, TypeError, ValueError):
                self.send_error(400, 'Send {"input": ["text", ...]}')
                return
            data = [{"object": "embedding", "index": i, "embedding": v} for i, v in enumerate(vectors)]
            body = json.dumps({"object": "list", "model": REPOSITORY, "data": data}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
            """Keeps quiet about requests that succeed."""

    return Handler


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--port", type=int, default=8080, help="0 picks a free one")
    parser.add_argument("--threads", type=int, default=0, help="0 uses every core")
    args = parser.parse_args()
    with ThreadingHTTPServer(("127.0.0.1", args.port), handler(Encoder(args.threads))) as server:
        print(f"http://127.0.0.1:{server.server_port}/v1/embeddings", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
