from typing import Annotated, Any, Literal

from django.db.models import Count, QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.text import slugify
from django.utils.translation import gettext
from ninja import File, Query, Router, UploadedFile
from pydantic import AfterValidator, BaseModel, Field

from chat.actions import question_sets
from chat.evaluation import formats
from chat.evaluation.question_generation import start_generating
from chat.evaluation.starting import import_file
from chat.models import EvalCase, EvalSet
from chat.text.cases import Case
from knowledge.access import get_collection, searchable_documents
from knowledge.retrieval.search import checked_question
from knowledge.views.downloads import attachment
from ragsite.accounts.access import require_admin
from ragsite.accounts.identity import Reader, signed_in_user
from ragsite.errors import Conflict, NotFound
from ragsite.paging import Page, Paging
from ragsite.schemas import FILE, Line, Text

router = Router(tags=["Evaluation"])

Lines = Annotated[list[Line], AfterValidator(lambda lines: list(filter(None, lines)))]


class QuestionSetIn(BaseModel):
    name: Line
    collection: str | None = Field(None, description="Where to search. Null: everywhere.")


class QuestionSetChangeIn(BaseModel):
    name: Line = ""
    collection: str | None = None


class QuestionSetOut(BaseModel):
    id: int
    name: str
    collection: str | None
    question_count: int
    generating: int = Field(description="The number of questions that a model has yet to write.")
    notice: str

    @classmethod
    def of(cls, eval_set: EvalSet) -> "QuestionSetOut":
        return cls(
            id=eval_set.pk,
            name=eval_set.name,
            collection=eval_set.collection.name if eval_set.collection else None,
            question_count=vars(eval_set)["question_count"],
            generating=eval_set.generating,
            notice=eval_set.notice,
        )


class EarlierMessage(BaseModel):
    role: Literal["user", "assistant"]
    content: Text


class Labels(BaseModel):
    history: list[EarlierMessage] = Field([], description="The conversation that the question follows.")
    is_answerable: bool = True
    answers: Lines = Field([], description="Accepted answers, or just their key words.")
    evidence: Lines = Field([], description="Quotations that search must find.")
    documents: Lines = Field([], description="Used if there is no evidence: paths that search must find.")
    stance: Literal["yes", "no", ""] = Field("", description="The right reply, if the question is of that form.")
    is_model_labelled: bool = False


class QuestionIn(Labels):
    question: str


class QuestionChangeIn(Labels):
    question: str = ""


class QuestionOut(QuestionIn, from_attributes=True, json_schema_serialization_defaults_required=True):
    id: int


class ImportOut(BaseModel):
    questions: int
    documents: int = Field(description="From a BEIR archive. They are read into a closed collection of their own.")


class GenerationIn(BaseModel):
    count: int = Field(20, ge=1, le=1000)


@router.get("/question-sets", response=Page[QuestionSetOut])
def list_question_sets(request: HttpRequest, paging: Query[Paging]) -> Page[QuestionSetOut]:
    return paging.page_of(_sets(signed_in_user(request)).order_by("name"), QuestionSetOut.of)


@router.post("/question-sets", response=QuestionSetOut)
def add_question_set(request: HttpRequest, body: QuestionSetIn) -> QuestionSetOut:
    require_admin(admin := signed_in_user(request))
    return _save_set(admin, EvalSet(), body)


@router.get("/question-sets/{set_id}", response=QuestionSetOut)
def get_question_set(request: HttpRequest, set_id: int) -> QuestionSetOut:
    return QuestionSetOut.of(get_set(signed_in_user(request), set_id))


@router.patch("/question-sets/{set_id}", response=QuestionSetOut)
def change_question_set(request: HttpRequest, set_id: int, body: QuestionSetChangeIn) -> QuestionSetOut:
    """Rename a set, or change where it searches. Omitted fields stay unchanged."""
    admin = signed_in_user(request)
    return _save_set(admin, get_set(admin, set_id), body)


@router.delete("/question-sets/{set_id}", response={204: None})
def delete_question_set(request: HttpRequest, set_id: int) -> None:
    """Delete a set, with its questions and runs."""
    admin = signed_in_user(request)
    question_sets.delete(admin, get_set(admin, set_id))


@router.get("/question-sets/{set_id}/questions", response=Page[QuestionOut])
def list_questions(request: HttpRequest, set_id: int, paging: Query[Paging]) -> Page[QuestionOut]:
    return paging.page_of(get_set(signed_in_user(request), set_id).cases.all(), QuestionOut.model_validate)


@router.post("/question-sets/{set_id}/questions", response=QuestionOut)
def add_question(request: HttpRequest, set_id: int, body: QuestionIn) -> QuestionOut:
    admin = signed_in_user(request)
    return _save_question(admin, EvalCase(eval_set=get_set(admin, set_id)), body)


@router.patch("/question-sets/{set_id}/questions/{question_id}", response=QuestionOut)
def change_question(request: HttpRequest, set_id: int, question_id: int, body: QuestionChangeIn) -> QuestionOut:
    """Change a question or its labels. Omitted fields stay unchanged."""
    admin = signed_in_user(request)
    return _save_question(admin, _case(admin, set_id, question_id), body)


@router.delete("/question-sets/{set_id}/questions/{question_id}", response={204: None})
def delete_question(request: HttpRequest, set_id: int, question_id: int) -> None:
    admin = signed_in_user(request)
    question_sets.delete(admin, _case(admin, set_id, question_id))


@router.post("/question-sets/{set_id}/import", response=ImportOut)
def import_questions(request: HttpRequest, set_id: int, file: File[UploadedFile]) -> ImportOut:
    """Add the questions of a file, in any format that the console takes. A known question is updated."""
    admin = signed_in_user(request)
    count, documents = import_file(admin, get_set(admin, set_id), file.read())
    return ImportOut(questions=count, documents=len(documents))


@router.get("/question-sets/{set_id}/export", openapi_extra=FILE)
def export_questions(
    request: HttpRequest, set_id: int, format: Literal["csv", "jsonl", "zip"] = "jsonl"
) -> HttpResponse:
    """Download the questions. `zip` is a BEIR archive, which holds the documents' text too."""
    admin = signed_in_user(request)
    eval_set = get_set(admin, set_id)
    cases = list(map(Case.of, eval_set.cases.all()))
    if format == "zip":
        documents = searchable_documents(admin).filter(is_archive=False)
        documents = documents.filter(collection=eval_set.collection) if eval_set.collection else documents
        data = formats.as_beir(cases, documents.values_list("path", "title", "live_extraction__text").iterator(100))
    else:
        data = formats.as_csv(cases) if format == "csv" else formats.as_jsonl(cases)
    return attachment(data, f"{slugify(eval_set.name) or 'questions'}.{format}")


@router.post("/question-sets/{set_id}/generate", response=QuestionSetOut)
def generate_questions(request: HttpRequest, set_id: int, body: GenerationIn) -> QuestionSetOut:
    """Have the language model write questions from the documents, in the background."""
    admin = signed_in_user(request)
    if (eval_set := get_set(admin, set_id)).generating:
        raise Conflict(gettext("Questions are being written for this set already; wait until that is done."))
    start_generating(admin, eval_set, body.count)
    return QuestionSetOut.of(get_set(admin, set_id))


def get_set(reader: Reader, set_id: int) -> EvalSet:
    if (eval_set := _sets(reader).filter(pk=set_id).first()) is None:
        raise NotFound(gettext("There is no such question set."))
    return eval_set


def _sets(reader: Reader) -> QuerySet[EvalSet]:
    require_admin(reader)
    return EvalSet.objects.select_related("collection").annotate(question_count=Count("cases"))


def _case(reader: Reader, set_id: int, question_id: int) -> EvalCase:
    if (case := get_set(reader, set_id).cases.filter(pk=question_id).first()) is None:
        raise NotFound(gettext("There is no such question."))
    return case


def _save_set(admin: Reader, eval_set: EvalSet, body: BaseModel) -> QuestionSetOut:
    values: dict[str, Any] = body.model_dump(exclude_unset=True)
    if values.get("collection") is not None:
        values["collection"] = get_collection(admin, values["collection"])
    question_sets.save_fields(admin, eval_set, values)
    return QuestionSetOut.of(get_set(admin, eval_set.pk))


def _save_question(admin: Reader, case: EvalCase, body: Labels) -> QuestionOut:
    values = body.model_dump(exclude_unset=True)
    if "question" in values:
        values["question"] = checked_question(values["question"])
    question_sets.save_fields(admin, case, values)
    return QuestionOut.model_validate(case)
