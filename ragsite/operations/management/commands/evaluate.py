import argparse
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.utils.translation import gettext
from tqdm import tqdm

from chat.actions.evaluations import RUN_TASK, end_run
from chat.evaluation.comparing import caveats
from chat.evaluation.formats import json_lines
from chat.evaluation.label_checks import unknown_documents_warning
from chat.evaluation.metrics import ANSWER_METRICS, LABELS, LOWER_IS_BETTER, gain
from chat.evaluation.running import advance_run, ragas_rows
from chat.evaluation.starting import start_run
from chat.models import EvalRun
from knowledge.retrieval.options import Options, live_options
from ragsite.accounts.actions import find_user
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import UserError
from ragsite.operations.command import RagsiteCommand
from ragsite.operations.local_model import start_local_model
from ragsite.operations.preparation import prepare_database
from ragsite.operations.question_sets import question_set
from ragsite.operations.workers import running_here


def assignment(text: str) -> tuple[str, str]:
    name, sign, value = text.partition("=")
    if not sign:
        raise argparse.ArgumentTypeError(gettext("must look like name=value"))
    return name.strip(), value.strip()


def threshold(text: str) -> tuple[str, float]:
    name, value = assignment(text)
    if name not in LABELS:
        raise argparse.ArgumentTypeError(gettext("the figures are {labels}").format(labels=", ".join(LABELS)))
    if not 0 <= float(value) <= 1:
        raise argparse.ArgumentTypeError(gettext("a figure lies between 0 and 1"))
    return name, float(value)


def failure(name: str, limit: float, figures: dict[str, float]) -> str:
    """Return a sentence that says how the figure misses its limit, or nothing if it meets it."""
    if name not in figures:
        return gettext("No question of this run gives a figure for {name}.").format(name=name)
    if gain(name, limit, figures[name]) >= 0:
        return ""
    over = gettext("{name} is {value}, which is over {limit}.")
    under = gettext("{name} is {value}, which is under {limit}.")
    return (over if name in LOWER_IS_BETTER else under).format(name=name, value=figures[name], limit=limit)


class Command(RagsiteCommand):
    help = gettext("Scores search and answers on a question set. The run also appears in the console.")
    example = "questions.csv --as ana --option reranked=30 --fail-under recall@5=0.8"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "questions", metavar="SET", help=gettext("a set's name, or a CSV, XLSX, JSONL or BEIR file to import")
        )
        parser.add_argument("--as", dest="user", help=gettext("use this user's rights (default: read everything)"))
        parser.add_argument("--collection", help=gettext("from now on the set searches only this one"))
        parser.add_argument("--search-only", action="store_true", help=gettext("write and score no answers"))
        parser.add_argument("--limit", type=int, metavar="N", help=gettext("only the first N questions"))
        repeated: dict[str, Any] = {"action": "append", "default": []}
        parser.add_argument(
            "--option", type=assignment, metavar="NAME=VALUE", help=gettext("for this run only"), **repeated
        )
        parser.add_argument(
            "--fail-under",
            type=threshold,
            metavar="FIGURE=VALUE",
            help=gettext("exit with 1 if it is worse"),
            **repeated,
        )
        parser.add_argument(
            "--ragas", type=Path, metavar="FILE", help=gettext("also write the results as Ragas reads them")
        )
        parser.add_argument("--json", action="store_true", help=gettext("print the figures as JSON"))

    def handle(self, *args: Any, questions: str, fail_under: list[tuple[str, float]], **options: Any) -> None:
        if options["limit"] is not None and options["limit"] < 1:
            raise UserError(gettext("--limit must be at least 1."))
        prepare_database()
        tried = Options.of(asdict(live_options()) | dict(options["option"]))
        reader = OPERATOR if options["user"] is None else find_user(options["user"])
        eval_set = question_set(questions, options["collection"])
        if unknown := unknown_documents_warning(eval_set):
            self.stderr.write(unknown, str)
        if not options["search_only"]:
            start_local_model()
        run = start_run(OPERATOR, eval_set, reader, tried, not options["search_only"], options["limit"])
        with running_here(RUN_TASK, run.pk):
            self._run_to_end(run)
        self._print(run, options["json"])
        for caveat in caveats(run):
            self.stderr.write(caveat, str)
        if options["ragas"]:
            try:
                options["ragas"].write_bytes(json_lines(ragas_rows(run)))
            except OSError as error:
                message = gettext("{path} cannot be written ({reason}).")
                raise UserError(message.format(path=options["ragas"], reason=error.strerror)) from error
        if failures := [text for name, limit in fail_under if (text := failure(name, limit, run.figures))]:
            raise UserError(" ".join(failures))

    def _run_to_end(self, run: EvalRun) -> None:
        try:
            with tqdm(total=run.case_count, desc=gettext("Asking"), unit=gettext("question")) as bar:
                while advance_run(run.pk, seconds=1):
                    bar.update(run.results.exclude(figures__isnull=True).count() - bar.n)
                bar.update(run.results.exclude(figures__isnull=True).count() - bar.n)
        finally:
            end_run(run.pk, EvalRun.Status.STOPPED)  # After Ctrl-C.
        run.refresh_from_db()
        if run.status != EvalRun.Status.DONE:
            raise UserError(run.error or gettext("The run was stopped."))

    def _print(self, run: EvalRun, as_json: bool) -> None:
        if as_json:
            self.stdout.write(json.dumps({"run": run.pk, "questions": run.case_count, **run.figures}))
            return
        message = gettext("{run} of {eval_set}, {case_count} questions")
        self.stdout.write(message.format(run=run, eval_set=run.eval_set, case_count=run.case_count))
        for name in filter(run.figures.__contains__, [*LABELS, "search_ms"]):
            value = run.figures[name]
            self.stdout.write(f"  {name:<20}{value:.3f}" if name in LABELS else f"  {name:<20}{value:.0f}")
        if run.figures.keys() & ANSWER_METRICS.keys():
            message = gettext("Answers were judged by {judge}, in place of a language model.")
            self.stdout.write(message.format(judge=run.models_used["judge"]))
