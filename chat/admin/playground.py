"""The playground: one search, with each candidate's score at each stage. It stores nothing and writes no answer."""

import sys
from dataclasses import replace
from typing import Any

from django import forms
from django.contrib import admin
from django.contrib.admin.widgets import AutocompleteSelect
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext, gettext_lazy

from chat.admin.forms import TrialForm
from chat.answering.evidence import MAX_DEEP_SOURCES, has_evidence
from chat.answering.request import AnswerRequest
from chat.answering.retrieval import retrieve
from chat.answering.sources import widened, writer_input_for
from chat.answering.strategies.verified import verified_answer_for
from chat.answering.writing import Writing
from chat.checking.prompt_injection import without_prompt_injection
from chat.evaluation.explanations import why_not_used
from chat.writers.prompts import build_prompt
from chat.writers.protocol import WriterInput
from knowledge.admin.pickers import DocumentField
from knowledge.llm.protocol import ChatModel, Prompt
from knowledge.models import Collection, Document
from knowledge.retrieval.followups import Message
from knowledge.retrieval.scope import Scope
from knowledge.retrieval.search import MAX_QUESTION_LENGTH, Trace, checked_question
from ragsite.accounts.admin.base import render_page
from ragsite.errors import UserError

DEEP_MODES = [("", gettext_lazy("Automatic")), ("true", gettext_lazy("On")), ("false", gettext_lazy("Off"))]


class PlaygroundForm(TrialForm):
    question = forms.CharField(max_length=MAX_QUESTION_LENGTH, label=gettext_lazy("Question"))
    earlier = forms.CharField(max_length=MAX_QUESTION_LENGTH, required=False, label=gettext_lazy("Previous question"))
    collection = forms.ModelChoiceField(
        Collection.objects.filter(owner=None),
        required=False,
        empty_label=gettext_lazy("All"),
        label=gettext_lazy("Collection"),
    )
    deep = forms.NullBooleanField(
        required=False, label=gettext_lazy("Deep mode"), widget=forms.Select(choices=DEEP_MODES)
    )
    document = DocumentField(
        Document.objects.filter(purged_at=None, collection__owner=None),
        required=False,
        label=gettext_lazy("Why wasn’t this document used?"),
        widget=AutocompleteSelect(Document._meta.get_field("superseded_by"), admin.site),
    )
    field_order = ["question", "earlier", "user", "collection", "deep", "document"]


def playground(request: HttpRequest) -> HttpResponse:
    form = PlaygroundForm(request.POST if request.method == "POST" else None)
    context: dict[str, Any] = {"title": gettext("Playground"), "form": form}
    if form.is_valid():
        try:
            context |= _run_search(form)
        except UserError as error:
            message = gettext("No access: {error}").format(error=error) if error.status == 404 else str(error)
            form.add_error(None, message)
    return render_page(request, "admin/chat/playground.html", context)


def _run_search(form: PlaygroundForm) -> dict[str, Any]:
    data, trace = form.cleaned_data, Trace(wants_all_candidates=True)
    history = [Message("user", data["earlier"])] if data["earlier"] else []
    scope = Scope([data["collection"].name] if data["collection"] else [])
    answer_request = AnswerRequest(
        form.reader(), checked_question(data["question"]), history, scope, data["deep"], form.options()
    )
    with trace.timed("total"):
        retrieved = retrieve(answer_request, MAX_DEEP_SOURCES, trace)
    author = Writing(answer_request.options).author
    writer_input = widened(writer_input_for(answer_request, retrieved, author), author)
    writer_input = replace(writer_input, sources=list(map(without_prompt_injection, writer_input.sources)))
    ranked = {candidate.chunk_id for candidate in trace.candidates}
    return {
        "query": retrieved.query,
        "verified": verified_answer_for(answer_request),
        "trace": trace,
        "candidates": [
            *trace.candidates,
            *(source for source in writer_input.retrieved if source.chunk_id not in ranked),
        ],
        "given": {source.chunk_id for source in writer_input.retrieved},
        "has_evidence": bool(writer_input.whole_count)
        or has_evidence(writer_input.retrieved, writer_input.helpfulness),
        "prompt": _prompt_for(author, writer_input),
        "has_model": author is not None,
        "explanation": data["document"]
        and why_not_used(data["document"], answer_request, writer_input.retrieved, trace),
    }


def _prompt_for(model: ChatModel | None, writer_input: WriterInput) -> Prompt | None:
    if model is None:
        return build_prompt(writer_input, sys.maxsize)
    capabilities = model.capabilities()
    return build_prompt(writer_input, capabilities.context_tokens - capabilities.answer_tokens, model.count_tokens)
