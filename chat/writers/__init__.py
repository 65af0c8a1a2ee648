"""Three ways to turn passages into an answer, behind one protocol."""

from django.conf import settings

from chat.writers.protocol import Writer
from chat.writers.quoting import QuotingWriter


def configured_writer() -> Writer:
    from chat.writers.generative import GenerativeWriter

    if settings.LLM_URL:
        from chat.writers.endpoint import Endpoint

        return GenerativeWriter(Endpoint(settings.LLM_URL, settings.LLM_MODEL, settings.LLM_API_KEY))
    if settings.LOCAL_MODEL:
        from chat.writers.local import LocalModel

        return GenerativeWriter(LocalModel(settings.LOCAL_MODEL))
    return QuotingWriter()
