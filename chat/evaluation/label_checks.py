"""Warnings about a question set's labels, which would otherwise lower its scores without a word."""

import posixpath
from collections.abc import Iterable

from django.utils.translation import gettext, ngettext

from chat.evaluation.formats import read_cases
from chat.evaluation.retrieval_metrics import names_of
from chat.models import EvalSet
from knowledge.access import readable_documents
from ragsite.accounts.identity import OPERATOR
from ragsite.text import first_lines, shorten

MAX_LISTED, MAX_NAME_CHARS = 5, 80


def ignored_columns_warning(data: bytes) -> str:
    """Return a sentence that names the file's columns which an import does not use, or "" if it uses all."""
    ignored = sorted({name for case in read_cases(data) for name in case.ignored})
    if not ignored:
        return ""
    message = gettext("Not imported: {ignored} The columns that are read are {known}.")
    known = "question, answers, evidence, documents, answerable, stance, history, model_labelled"
    return message.format(ignored=_listed(map(_quoted, ignored)), known=known)


def unknown_documents_warning(eval_set: EvalSet) -> str:
    """Return a sentence that lists the names which the set expects and no document has, or "" if there are none."""
    labels = eval_set.cases.filter(is_answerable=True, evidence=[]).values_list("documents", flat=True)
    if not (unknown := {name.casefold(): name for names in labels for name in names}):
        return ""
    documents = readable_documents(OPERATOR)
    documents = documents.filter(collection=eval_set.collection_id) if eval_set.collection_id else documents
    paths = {name: path for path in documents.values_list("path", flat=True).iterator() for name in names_of(path)}
    listed = []
    for key, name in sorted(unknown.items()):
        if key not in paths:
            similar = paths.get(posixpath.splitext(posixpath.basename(key))[0])
            perhaps = gettext("{name} (perhaps {path})")
            listed.append(perhaps.format(name=_quoted(name), path=similar) if similar else _quoted(name))
    message = ngettext(
        "No document has this name, so search is scored as missing it: {names}",
        "No document has these names, so search is scored as missing them: {names}",
        len(listed),
    )
    return message.format(names=_listed(listed)) if listed else ""


def _quoted(name: str) -> str:
    return gettext("“{name}”").format(name=shorten(name, MAX_NAME_CHARS))


def _listed(names: Iterable[str]) -> str:
    lines = first_lines(list(names), MAX_LISTED)
    return " ".join([", ".join(lines[:MAX_LISTED]) + ".", *lines[MAX_LISTED:]])
