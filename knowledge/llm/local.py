"""A Hugging Face instruct model, run in this process."""

import functools
import logging
import threading
from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

from django.conf import settings
from django.utils.translation import gettext

from knowledge.llm.protocol import TICK_S, Completion, ModelFailure, Prompt, PromptTooLong
from ragsite.inference.executor import device, infer, loading, precision
from ragsite.inference.hub import fetch_model

logger = logging.getLogger(__name__)

# Apart from the inference thread, so that searches need not wait for a whole answer.
_generating = ThreadPoolExecutor(max_workers=1, thread_name_prefix="generation")


class LocalModel:
    kind = "local"

    def __init__(self, name: str) -> None:
        self.name = name

    def warm_up(self) -> None:
        infer(_load, self.name)

    def context_tokens(self) -> int:
        _, model = infer(_load, self.name)
        own = getattr(model.config, "max_position_embeddings", None) or settings.LLM_CONTEXT_TOKENS
        return min(own, settings.LLM_CONTEXT_TOKENS)

    def answer_tokens(self) -> int:
        return settings.LLM_ANSWER_TOKENS

    def complete(self, prompt: Prompt, max_tokens: int) -> Generator[Completion, None, None]:
        completion, stop = Completion(), threading.Event()
        work = _generating.submit(self._generate, prompt, max_tokens, completion, stop)
        try:
            while not wait([work], timeout=TICK_S).done:
                yield completion
        finally:
            stop.set()
            work.cancel()
        try:
            work.result()
        except ModelFailure:
            raise
        except Exception as error:  # From torch, or from the model's own chat template.
            logger.exception("The local model failed")
            raise ModelFailure(gettext("failed while writing")) from error
        yield completion

    def _generate(self, prompt: Prompt, max_tokens: int, completion: Completion, stop: threading.Event) -> None:
        tokenizer, model = infer(_load, self.name)
        inputs = tokenizer.apply_chat_template(
            prompt, add_generation_prompt=True, return_dict=True, return_tensors="pt", enable_thinking=False
        ).to(model.device)
        start = inputs["input_ids"].shape[1]
        if start + max_tokens > self.context_tokens():
            raise PromptTooLong

        def after_each_token(tokens: Any, scores: Any, **_: Any) -> bool:
            # A character of several tokens decodes as U+FFFD until its last has come.
            completion.text = tokenizer.decode(tokens[0, start:], skip_special_tokens=True).rstrip("\ufffd")
            return stop.is_set()

        output = model.generate(
            **inputs, max_new_tokens=max_tokens, do_sample=False, stopping_criteria=[after_each_token]
        )
        completion.finish_reason = "length" if output.shape[1] - start >= max_tokens else "stop"


@functools.cache
def _load(name: str) -> tuple[Any, Any]:
    from transformers import AutoModelForCausalLM, AutoTokenizer

    folder = fetch_model(name).folder
    with loading(name):
        tokenizer = AutoTokenizer.from_pretrained(folder)
        if not tokenizer.chat_template:
            raise ValueError(gettext("it has no chat template, so it is not an instruct model"))
        model = AutoModelForCausalLM.from_pretrained(folder, dtype=precision())
    return tokenizer, model.to(device())
