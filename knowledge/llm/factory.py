"""Builds the client for the configured chat model."""

from django.conf import settings

from knowledge.llm.configuration import configuration
from knowledge.llm.protocol import ChatModel


def configured_model() -> ChatModel | None:
    if (configured := configuration()).server:
        from knowledge.llm.endpoint import Endpoint

        return Endpoint(configured)
    if settings.LOCAL_MODEL:
        from knowledge.llm.local import LocalModel

        return LocalModel(settings.LOCAL_MODEL)
    return None
