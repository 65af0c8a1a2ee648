"""One run: random steps, the checks, and then a purge of everything, which leaves the site empty for the next."""

from contextlib import suppress

from tests.properties import answer_checks, asking_steps, checks, decision_steps, file_steps
from tests.properties.arrivals import Unspecified
from tests.properties.cast import PEOPLE
from tests.properties.run import Run

STEPS = 30


def pause(run):
    if run.is_settled:
        raise Unspecified
    run.settle()
    checks.check_search(run, run.some(PEOPLE, 2))


WEIGHTS = {
    file_steps.upload_new_file: 3,
    file_steps.upload_file_again: 7,
    file_steps.upload_removed_bytes: 2,
    file_steps.add_origin: 2,
    file_steps.change_origin: 10,
    file_steps.copy_file: 4,
    decision_steps.change_collection: 3,
    decision_steps.change_readers: 7,
    decision_steps.move: 7,
    decision_steps.supersede: 3,
    decision_steps.withdraw: 4,
    decision_steps.restore: 7,
    decision_steps.purge: 3,
    decision_steps.open_form: 1,
    decision_steps.save_old_form: 4,
    asking_steps.ask: 4,
    asking_steps.follow_up: 3,
    asking_steps.share: 1,
    pause: 3,
}


def walk(site, seed, is_thorough=False):
    run = Run(site, seed, is_thorough)
    try:
        _take_steps(run)
    except AssertionError as error:
        run.check("a step is accepted", False, error)
    run.settle()
    checks.check_search(run)
    checks.check_history(run)
    checks.check_lists(run)
    checks.check_documents(run)
    checks.check_console(run)
    answer_checks.check_answers(run)
    answer_checks.check_conversations(run)
    answer_checks.check_review_queue(run)
    checks.check_remains(run, run.model.purged_words())

    run.log("ada purges everything")
    site.purge_everything()
    site.storage.wait_until_idle()
    checks.check_remains(run, {file.word for file in run.files})
    site.clear_away([origin for origin in run.model.origins if origin.kind == "source"])
    return run


def _take_steps(run):
    decision_steps.make_collections(run)
    opening = [file_steps.upload_new_file, file_steps.add_origin, file_steps.add_origin]
    # After any other fault the model and the site differ, so further steps would say nothing.
    while run.taken.total() < STEPS and all(name == "nothing waits" for name, _ in run.faults):
        step = opening.pop(0) if opening else run.random.choices(list(WEIGHTS), list(WEIGHTS.values()))[0]
        with suppress(Unspecified):
            step(run)
            run.taken[step.__name__] += 1
