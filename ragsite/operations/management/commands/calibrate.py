import argparse
import json
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from django.utils.translation import gettext
from tqdm import tqdm

from chat.actions.calibrations import reset_calibration, save_calibration
from chat.evaluation.calibrating import LabelCounts, Proposal, propose
from chat.evaluation.fitting import Example
from chat.evaluation.labelling import example_from_set, is_labelled
from chat.evaluation.metrics import OUTCOME_LABELS
from chat.evaluation.reviewed_answers import example_from_verdict, labelled_verdicts
from chat.quoting.weights import shipped_weights
from chat.text.cases import Case
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import UserError
from ragsite.operations.command import RagsiteCommand
from ragsite.operations.local_model import start_local_model
from ragsite.operations.preparation import prepare_database
from ragsite.operations.question_sets import question_set


class Command(RagsiteCommand):
    help = gettext("Fits the weights by which quoted answers are chosen and refused, on question sets or reviews.")
    example = "--reviews questions.csv --dry-run"

    def add_arguments(self, parser: argparse.ArgumentParser) -> None:
        parser.add_argument(
            "sets", metavar="SET", nargs="*", help=gettext("a set's name, or a CSV, XLSX, JSONL or BEIR file to import")
        )
        parser.add_argument(
            "--reviews", action="store_true", help=gettext("use the answers that reviewers have judged")
        )
        parser.add_argument("--dry-run", action="store_true", help=gettext("show the effect, and change nothing"))
        parser.add_argument(
            "--output",
            type=Path,
            metavar="FILE",
            help=gettext("fit from nothing and write the weights there, as for a release; change nothing"),
        )
        parser.add_argument(
            "--reset", action="store_true", help=gettext("go back to the weights that Ragsite came with")
        )

    def handle(self, *args: Any, sets: list[str], output: Path | None, **options: Any) -> None:
        if bool(sets or options["reviews"]) == options["reset"]:
            raise UserError(gettext("Name question sets or give --reviews, or else give --reset alone."))
        prepare_database()
        if options["reset"]:
            reset_calibration(OPERATOR)
            self.stdout.write(gettext("The weights that Ragsite came with are in use."))
            return
        examples = self._examples(sets, options["reviews"])
        proposal = propose(examples, shipped_weights().zeroed() if output else shipped_weights())
        self._print(proposal)
        if output:
            try:
                output.write_text(json.dumps(asdict(proposal.weights), indent=2) + "\n")
            except OSError as error:
                message = gettext("{path} cannot be written ({reason}).")
                raise UserError(message.format(path=output, reason=error.strerror)) from error
        elif proposal.gain < 0:
            self.stdout.write(gettext("The present weights do better on these questions, so they stay."))
        elif not options["dry_run"]:
            save_calibration(OPERATOR, proposal.weights, list(proposal.after))
            self.stdout.write(gettext("The new weights are in use. `calibrate --reset` undoes that."))

    def _examples(self, names: list[str], with_reviews: bool) -> list[Example]:
        sets = dict.fromkeys(map(question_set, names))
        cases = [(each, case) for each in sets for case in map(Case.of, each.cases.order_by("pk")) if is_labelled(case)]
        verdicts = labelled_verdicts(OPERATOR) if with_reviews else {}
        LabelCounts.of([*(case.is_answerable for _, case in cases), *verdicts.values()]).require_enough()
        start_local_model()
        questions = [
            *(partial(example_from_set, *each) for each in cases),
            *(partial(example_from_verdict, pk) for pk in verdicts),
        ]
        asked = (ask() for ask in tqdm(questions, desc=gettext("Asking"), unit=gettext("question")))
        return [example for example in asked if example]

    def _print(self, proposal: Proposal) -> None:
        self.stdout.write(gettext("With the present weights → with new ones, fitted without the questions scored:"))
        for group, before in proposal.before.items():
            count, after = before.answerable + before.unanswerable, proposal.after[group].shares()
            self.stdout.write(gettext("{name}, {count} questions").format(name=group, count=count))
            for name, (old, total) in before.shares().items():
                new = after[name][0]
                counts = gettext("{old} → {new} of {total}").format(old=old, new=new, total=total)
                self.stdout.write(f"  {OUTCOME_LABELS[name]!s:<28}{old / total:.2f} → {new / total:.2f}  ({counts})")
