"""Finds the question set that a command's argument means."""

import sys
from pathlib import Path

from django.db import transaction
from django.utils.translation import gettext

from chat.evaluation.label_checks import ignored_columns_warning
from chat.evaluation.starting import import_file, set_for_file
from chat.models import EvalSet
from knowledge.access import get_collection
from knowledge.models import Collection
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import UserError
from ragsite.operations.progress import wait_until_read
from ragsite.text import clean_line, shorten


def question_set(questions: str, collection: str | None = None) -> EvalSet:
    """Return the set of this name, or import the file. With a `collection`, it searches only that from now on."""
    chosen = get_collection(OPERATOR, collection) if collection else None
    if (path := Path(questions)).is_file():
        return _import(path, chosen)
    if (eval_set := EvalSet.objects.filter(name=shorten(questions, 100)).first()) is None:
        message = gettext("There is no question set or file named “{questions}”.")
        raise UserError(message.format(questions=clean_line(questions)))
    eval_set.collection = chosen or eval_set.collection
    eval_set.save()
    return eval_set


def _import(path: Path, collection: Collection | None) -> EvalSet:
    try:
        data = path.read_bytes()
        with transaction.atomic():
            eval_set = set_for_file(path, data)
            eval_set.collection = collection or eval_set.collection
            eval_set.save()
            _, documents = import_file(OPERATOR, eval_set, data, replace=True)
    except (UserError, OSError) as error:
        raise UserError(f"{path}: {getattr(error, 'strerror', None) or error}") from error
    if ignored := ignored_columns_warning(data):
        print(f"{path}: {ignored}", file=sys.stderr)
    if documents:
        wait_until_read(documents)
    return eval_set
