"""A document that only HR reads, and questions about it."""

import re

from knowledge.actions.purging import purge_documents
from knowledge.models import Document
from ragsite.accounts.identity import OPERATOR
from tests.support.documents import run_jobs
from tests.support.endpoint import FINISH

WORD = "Zanthorquil"
PAY = f"# Pay\n\nThe bonus of the director is paid under the {WORD} scheme."
PAY_QUESTION = "Under which scheme is the bonus of the director paid?"
PARKING_QUESTION = "How many spaces has the car park?"


def says(text):
    return [text, FINISH]


def ask_about_parking(visitor, chat, question=PARKING_QUESTION, **fields):
    """Continue a conversation with a question whose only source is open to everyone."""
    fields |= {"question": question, "conversation": chat["conversation"], "document": "parking.md"}
    reply = visitor.post("/ask", **fields).raise_for_status().json()
    answer = re.search('data-answer="([^"]+)"', reply["html"])[1]
    return reply | {"answer": answer, "frames": visitor.frames(answer)}


def purge(document):
    purge_documents(OPERATOR, Document.objects.filter(pk=document.pk))
    run_jobs()
