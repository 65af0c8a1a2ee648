"""Writers turn passages into a cited answer: by extraction, or with a language model."""

from chat.writers.extractive import ExtractiveWriter
from chat.writers.generative import GenerativeWriter
from chat.writers.protocol import Writer
from knowledge.llm.factory import configured_model


def configured_writer() -> Writer:
    model = configured_model()
    return GenerativeWriter(model) if model else ExtractiveWriter()
