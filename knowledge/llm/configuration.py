"""How the language model is set up: by the environment, else by the console, else by its preset."""

from dataclasses import dataclass

from django.conf import settings

from knowledge.model_servers import Purpose, from_environment, server_in, stored
from knowledge.models import ModelServer
from ragsite.inference.servers import PRESETS, Server


@dataclass(frozen=True)
class Configuration:
    server: Server | None
    context_tokens: int
    answer_tokens: int
    timeout_s: int
    instructions: str

    @property
    def model_name(self) -> str:
        """The model's name, or an empty string when answers are quoted."""
        return self.server.model if self.server else settings.LOCAL_MODEL


def configuration(row: ModelServer | None = None) -> Configuration:
    """Return the configuration in force, or the one that saving `row` would give."""
    row, forced = row or stored(Purpose.WRITER), from_environment(Purpose.WRITER)
    window, answer, timeout_s = settings.LLM_CONTEXT_TOKENS, settings.LLM_ANSWER_TOKENS, settings.LLM_TIMEOUT_S
    if row.url and not forced:
        preset, is_set = PRESETS[row.preset], settings.LLM_VARIABLES_SET.__contains__
        window = window if is_set("RAGSITE_LLM_CONTEXT_TOKENS") else row.context_tokens or preset.context_tokens
        answer = min(answer, window // 2) if is_set("RAGSITE_LLM_ANSWER_TOKENS") else min(window // 4, 8192)
        timeout_s = timeout_s if is_set("RAGSITE_LLM_TIMEOUT") else preset.timeout_s
    instructions = settings.LLM_INSTRUCTIONS or row.instructions
    return Configuration(forced or server_in(row), window, answer, timeout_s, instructions)
