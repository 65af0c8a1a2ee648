"""Three ways to turn passages into an answer, behind one protocol."""

from django.conf import settings

from chat.writers.extractive import ExtractiveWriter
from chat.writers.generative import GenerativeWriter
from chat.writers.protocol import ChatModel, Writer
from knowledge.llm.configuration import configuration


def configured_writer() -> Writer:
    model = configured_model()
    return GenerativeWriter(model) if model else ExtractiveWriter()


def configured_model() -> ChatModel | None:
    if (configured := configuration()).server:
        from knowledge.llm.endpoint import Endpoint

        return Endpoint.of(configured)
    if settings.LOCAL_MODEL:
        from knowledge.llm.local import LocalModel

        return LocalModel(settings.LOCAL_MODEL)
    return None
