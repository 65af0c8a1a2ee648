import textwrap
from typing import Any

from django.core.management.base import CommandParser
from django.utils.translation import gettext

from chat.answering.retrieval import retrieve
from knowledge.schemas import SearchOut
from ragsite.operations.command import QuestionCommand


class Command(QuestionCommand):
    help = gettext("Prints the passages that best match a question.")
    example = '"parental leave" --as ana'

    def add_arguments(self, parser: CommandParser) -> None:
        super().add_arguments(parser)
        parser.add_argument("-k", type=int, default=5, help=gettext("how many (default: %(default)s)"))

    def handle(self, *args: Any, k: int, **options: Any) -> None:
        passages = retrieve(self.request(options), k).passages
        if options["json"]:
            self.stdout.write(SearchOut.of(passages).model_dump_json(indent=2))
            return
        for rank, passage in enumerate(passages, 1):
            page = gettext(", page {page}").format(page=passage.page) if passage.page else ""
            self.stdout.write(f"{rank}. {passage.place} ({passage.filename}{page})")
            self.stdout.write(textwrap.indent(passage.text, "   ") + "\n\n")
        if not passages:
            self.stdout.write(gettext("There are no documents to search."))
