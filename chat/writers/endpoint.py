"""Any server that speaks OpenAI's chat protocol: Ollama, vLLM, llama.cpp, OpenAI and others."""

import asyncio
import logging
import re
from collections.abc import Generator
from typing import Any

import openai
from django.conf import settings

from chat.writers.protocol import TICK_S, Completion, ModelFailure, Prompt, PromptTooLong
from ragsite.errors import first_line

logger = logging.getLogger(__name__)

CONNECT_TIMEOUT_S = 10
MOST_CHARACTERS_PER_TOKEN = 20  # Bounds a server that ignores `max_tokens`.
_OVERFLOW = re.compile(r"exceed_context_size|context[ _](?:length|size|window)|max_model_len|too long", re.I)


class Endpoint:
    kind = "endpoint"

    def __init__(self, url: str, model: str, api_key: str) -> None:
        self.url, self.name, self.api_key = url, model, api_key

    def warm_up(self) -> None:
        """Nothing: an endpoint that is down must not keep Ragsite from starting."""

    def context_tokens(self) -> int:
        return settings.LLM_CONTEXT_TOKENS

    def complete(self, prompt: Prompt, max_tokens: int) -> Generator[Completion, None, None]:
        # The loop runs between yields. Unlike a blocking read, its task can be cancelled while the
        # server is silent, which is what leaving this block does.
        completion = Completion()
        with asyncio.Runner() as runner:
            task = runner.get_loop().create_task(self._receive(prompt, max_tokens, completion))
            while not task.done():
                runner.run(asyncio.wait([task], timeout=TICK_S))
                yield completion
        try:
            task.result()
        except Exception as error:  # The client passes on transport and decoding errors unwrapped.
            logger.warning("The model endpoint failed: %s", self._without_key(first_line(error)))
            raise _failure(error) from error

    async def _receive(self, prompt: Prompt, max_tokens: int, completion: Completion) -> None:
        async with (
            openai.AsyncOpenAI(
                base_url=self.url,
                api_key=self.api_key or "none",  # Given none, the client would send OPENAI_API_KEY.
                timeout=openai.Timeout(settings.LLM_TIMEOUT_S, connect=CONNECT_TIMEOUT_S),
                max_retries=1,
            ) as client,
            # The client's own timeout starts afresh at each keep-alive line.
            asyncio.timeout(settings.LLM_TIMEOUT_S) as silence,
            await self._open(client, prompt, max_tokens) as stream,
        ):
            async for chunk in stream:
                silence.reschedule(asyncio.get_running_loop().time() + settings.LLM_TIMEOUT_S)
                if chunk.usage:
                    completion.prompt_tokens = chunk.usage.prompt_tokens
                for choice in chunk.choices or ():
                    completion.text += (choice.delta and choice.delta.content) or ""
                    completion.finish_reason = choice.finish_reason or completion.finish_reason
                if len(completion.text) > max_tokens * MOST_CHARACTERS_PER_TOKEN:
                    completion.finish_reason = "length"
                    break

    async def _open(self, client: openai.AsyncOpenAI, prompt: Any, max_tokens: int) -> Any:
        options: dict[str, Any] = {
            "max_tokens": max_tokens,
            "temperature": 0,
            "stream_options": {"include_usage": True},
        }
        while True:
            try:
                return await client.chat.completions.create(model=self.name, messages=prompt, stream=True, **options)
            except (openai.BadRequestError, openai.UnprocessableEntityError) as error:
                # No option is understood by every server; each that refuses one names it.
                refused = [name for name in options if name in str(error)]
                if not refused or _OVERFLOW.search(str(error)):
                    raise
                del options[refused[0]]
                if refused[0] == "max_tokens":
                    options["max_completion_tokens"] = max_tokens

    def _without_key(self, message: str) -> str:
        return message.replace(self.api_key, "…") if self.api_key else message


def _failure(error: Exception) -> ModelFailure:
    """In our own words: a server's message may repeat the key or the prompt."""
    if isinstance(error, TimeoutError | openai.APITimeoutError):
        return ModelFailure("did not reply in time")
    if isinstance(error, openai.APIConnectionError):
        return ModelFailure("could not be reached")
    if isinstance(error, openai.APIError) and _OVERFLOW.search(f"{error} {error.body}"):
        return PromptTooLong()
    if isinstance(error, openai.APIStatusError):
        reasons = {
            401: "refused the API key",
            403: "refused the API key",
            404: "was not found",
            429: "is busy",
        }
        return ModelFailure(reasons.get(error.status_code, f"failed with status {error.status_code}"))
    return ModelFailure("broke off before the end")
