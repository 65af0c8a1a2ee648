"""One of each thing that an admin keeps, for the tests that call every route of the API."""

from django.contrib.auth.models import Group

from chat.evaluation.starting import start_run
from chat.models import EvalSet
from knowledge.actions.collections import save_collection
from knowledge.actions.documents import withdraw_document
from knowledge.retrieval.options import Options
from tests.support.documents import LEAVE_QUESTION, publish
from tests.support.scripted_source import File, acl, person, scripted_source
from tests.support.sources import add_source

SOURCE = {"settings": {"address": "wiki", "places": [{"id": "hr", "name": "HR"}]}, "secrets": {"token": "right"}}


def console_rows(admin, monkeypatch):
    """Return their ids, by the names that the routes give them."""
    scripted_source(monkeypatch).files["canteen"] = File("canteen.md", "Lunch is at noon.", [acl(person("ann"))])
    source = add_source("scripted", secrets=SOURCE["secrets"], mirrors=True, **SOURCE["settings"])
    withdraw_document(admin, old := publish("old.md", "The fax is in the hall."))
    questions = EvalSet.objects.create(name="Leave")
    question = questions.cases.create(question=LEAVE_QUESTION)
    return {
        "kind": "scripted",
        "source_id": source.pk,
        "principal_id": source.origin.principals.get().pk,
        "collection_id": save_collection(admin, "Empty", None, everyone=True).pk,
        "decision_id": old.decisions.get().pk,
        "group_id": Group.objects.create(name="Legal").pk,
        "set_id": questions.pk,
        "question_id": question.pk,
        "run_id": start_run(admin, questions, admin, Options(), with_answers=False).pk,
    }
