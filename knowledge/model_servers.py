"""Models that run on other servers: where each is, by the environment or else by the console."""

from dataclasses import dataclass, field
from urllib.parse import urlsplit

from django.conf import settings

from knowledge.models import ModelServer
from ragsite.runtime.encryption import decrypt
from ragsite.translation import gettext

Purpose = ModelServer.Purpose


@dataclass(frozen=True)
class Preset:
    label: str
    url: str
    context_tokens: int = 4096
    timeout_s: int = 120
    retries: int = 1


PRESETS = {
    # It loads a model on demand and serves one request at a time, so the first token can be long in coming.
    "ollama": Preset("Ollama", "http://localhost:11434/v1", timeout_s=300),
    "vllm": Preset("vLLM", "http://localhost:8001/v1", 8192),
    "llama.cpp": Preset("llama.cpp", "http://localhost:8080/v1"),
    # These two ask clients to retry after the pause that they name.
    "openai": Preset("OpenAI", "https://api.openai.com/v1", 32768, retries=2),
    "azure": Preset("Azure OpenAI", "https://RESOURCE.openai.azure.com/openai/v1", 32768, retries=2),
    "tei": Preset("Text Embeddings Inference", "http://localhost:8080"),
    "other": Preset(gettext("Another compatible server"), ""),
}


@dataclass(frozen=True)
class Server:
    url: str
    model: str = ""
    preset: str = "other"
    plain_key: str = field(default="", repr=False)
    encrypted_key: str = field(default="", repr=False)

    @property
    def key(self) -> str:
        """Decrypted at each use, so that one stored under another secret key fails only what needs it."""
        return decrypt(self.encrypted_key) if self.encrypted_key else self.plain_key

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc.rpartition("@")[2]

    @classmethod
    def of(cls, row: ModelServer) -> "Server | None":
        return cls(row.url, row.model, row.preset, encrypted_key=row.encrypted_key) if row.url else None


def server_for(purpose: str) -> Server | None:
    return from_environment(purpose) or Server.of(stored(purpose))


def stored(purpose: str) -> ModelServer:
    return ModelServer.objects.filter(pk=purpose).first() or ModelServer(purpose)


def from_environment(purpose: str) -> Server | None:
    """Whole or not at all: a stored key never goes to an address that it was not entered for."""
    servers: dict[str, Server] = {
        Purpose.WRITER: Server(settings.LLM_URL, settings.LLM_MODEL, plain_key=settings.LLM_API_KEY),
        Purpose.EMBEDDER: Server(
            settings.EMBEDDING_URL, settings.EMBEDDING_MODEL, plain_key=settings.EMBEDDING_API_KEY
        ),
        Purpose.RERANKER: Server(
            settings.RERANKER_URL, settings.RERANKER_MODEL, settings.RERANKER_PROTOCOL, settings.RERANKER_API_KEY
        ),
    }
    return servers[purpose] if servers[purpose].url else None
