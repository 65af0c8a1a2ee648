from dataclasses import asdict

from django.conf import settings
from django.core.files.base import ContentFile

from chat.actions.evaluations import add_cases, create_run
from chat.evaluation.exchange import beir_corpus, read_cases
from chat.models import EvalRun, EvalSet
from chat.writers import configured_writer
from knowledge.actions.collections import ensure_collection
from knowledge.actions.uploads import upload_file
from knowledge.retrieval.options import Options
from knowledge.spaces import active_space, reranker_in_use
from ragsite.accounts.identity import Reader


def start_run(
    actor: Reader, eval_set: EvalSet, reader: Reader, options: Options, with_answers: bool, limit: int | None = None
) -> EvalRun:
    space = active_space()
    models = {"embedder": space.model, "reranker": reranker_in_use(space)}
    if with_answers:
        models |= {"writer": configured_writer().model_name, "judge": settings.ENTAILMENT_MODEL}
    return create_run(actor, eval_set, reader, asdict(options), models, with_answers, limit)


def import_file(actor: Reader, eval_set: EvalSet, data: bytes, replace: bool = False) -> tuple[int, list[int]]:
    """How many questions, and the extractions of any documents that came with them.

    A BEIR corpus goes into a closed collection of its own, and only for a set that names none.
    """
    cases = read_cases(data)
    corpus = [] if eval_set.collection_id else list(beir_corpus(data))
    count = add_cases(actor, eval_set, cases, replace)
    if not corpus:
        return count, []
    collection = ensure_collection(actor, f"Corpus of {eval_set.name}"[:100])
    added = [upload_file(actor, collection, path, ContentFile(content)).document for path, content in corpus]
    eval_set.collection = collection
    eval_set.save(update_fields=["collection"])
    return count, [document.newest_extraction_id or 0 for document in added]
