from typing import Any

from django.conf import settings
from django.utils.translation import gettext

from chat.answering.asking import ask_and_wait
from chat.answering.executor import interrupt_answers
from chat.models import Conversation
from chat.presentation.answers import show_answer
from chat.presentation.schemas import AnswerOut
from ragsite.operations.command import QuestionCommand
from ragsite.operations.preparation import fetch_for_answering


class Command(QuestionCommand):
    help = gettext("Answers a question, with citations.")
    example = '"How many days of leave do I get?" --as ana --json'

    def handle(self, *args: Any, **options: Any) -> None:
        request = self.request(options)
        fetch_for_answering()
        try:
            answer = ask_and_wait(request, Conversation.Channel.COMMAND)
        finally:
            interrupt_answers()  # After Ctrl-C.
        reply = AnswerOut.of(show_answer(request.reader, answer.pk), settings.PUBLIC_URL)
        if options["json"]:
            self.stdout.write(reply.model_dump_json(indent=2))
            return
        self.stdout.write(f"{reply.answer}\n\n")
        for citation in reply.citations:
            page = gettext(", page {page}").format(page=citation.page) if citation.page else ""
            version = gettext("version {version}{page}").format(version=citation.version, page=page)
            self.stdout.write(
                f"[{citation.n}] {citation.title} ({citation.filename}, {version}), {citation.effective_date}"
            )
        for sentence in reply.sentences:
            if not sentence.confirmed:
                message = gettext("Not confirmed: “{text}” {reason}")
                self.stdout.write(message.format(text=sentence.text, reason=sentence.reason))
        if reply.withheld:
            self.stdout.write(gettext("Sentences withheld as unconfirmed: {withheld}").format(withheld=reply.withheld))
        if reply.closest:
            message = gettext("Closest passage, in {title}: “{quote}”")
            self.stdout.write(message.format(title=reply.closest.title, quote=reply.closest.quote))
        for document in reply.nearest:
            message = gettext("Nearest: {title} ({filename})")
            self.stdout.write(message.format(title=document.title, filename=document.filename))
        if reply.notice:
            self.stderr.write(reply.notice, style_func=str)
