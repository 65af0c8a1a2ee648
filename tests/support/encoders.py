"""The real embedder and reranker, behind the protocols of OpenAI, vLLM and Text Embeddings Inference."""

import json
import math
from http.server import BaseHTTPRequestHandler

from ragsite.inference.embedders import local_embedder
from ragsite.inference.presets import ENGLISH
from ragsite.inference.rerankers import LocalReranker
from tests.support.loopback import LoopbackServer


class EncoderServer(LoopbackServer):
    def __init__(self):
        super().__init__(_Handler)
        self.url, self.paths, self.faults, self.sign = f"http://127.0.0.1:{self.server_port}", [], [], 1
        self.embedded, self.retry_after = [], None
        self.admits = lambda texts: True  # Otherwise the reply is 429.


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.paths.append(self.path)
        status = self.server.faults.pop() if self.server.faults else 200
        if not self.server.admits(body.get("input", [])):
            status = 429
        self.send_response(status if self.headers["Authorization"] == "Bearer sesame" else 401)
        if status == 429 and self.server.retry_after:
            self.send_header("Retry-After", self.server.retry_after)
        self.end_headers()
        self.wfile.write(json.dumps(self._reply(body) if status == 200 else body).encode())

    def _reply(self, body):
        if self.path == "/v1/embeddings":
            self.server.embedded += body["input"]
            vectors = local_embedder(ENGLISH.embedder).embed_queries(body["input"])
            rows = [{"index": n, "embedding": (3 * self.server.sign * each).tolist()} for n, each in enumerate(vectors)]
            return {"data": rows[::-1]}
        passages = body["texts" if self.path == "/rerank" else "documents"]
        logits = LocalReranker(ENGLISH.reranker).score(body["query"], passages)
        ranked = sorted(enumerate(logits), key=lambda pair: -pair[1])
        if self.path == "/rerank":
            return [{"index": index, "score": logit} for index, logit in ranked]
        return {"results": [{"index": index, "relevance_score": 1 / (1 + math.exp(-logit))} for index, logit in ranked]}

    def log_message(self, *_):
        pass
