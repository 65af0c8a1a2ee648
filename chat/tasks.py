from contextlib import suppress
from uuid import UUID

from procrastinate import RetryStrategy
from procrastinate.contrib.django import app

from chat.actions import attachments, conversations, hidden_content, notices, purging, verified
from chat.actions.answers import interrupt_abandoned_answers
from chat.actions.calibrations import CALIBRATE_TASK, queue_calibration
from chat.actions.evaluations import GENERATE_TASK, RUN_TASK, queue_run
from chat.actions.grids import GRID_TASK, queue_grid, requeue_grids
from chat.actions.health import CLUSTER_TASK, COMPARE_TASK
from chat.actions.suggestions import SUGGEST_TASK, delete_lapsed_suggestions
from chat.answering import filling
from chat.evaluation import calibration_runs, question_generation, running, sweeping
from chat.health import comparing, gaps, mail
from chat.suggesting import checking
from knowledge.actions.common import CHANGED_TASK
from knowledge.actions.purging import PURGE_TASK
from knowledge.actions.rereading import WITHHOLD_TASK
from knowledge.ingestion import scratch
from knowledge.tasks import RETRY_TRANSIENT
from ragsite.errors import Outage
from ragsite.jobs import Queue, enqueue

SWEEP_TASK = "chat.sweep"


@app.task(name=PURGE_TASK, queue=Queue.PURGES, priority=5, retry=RetryStrategy(wait=30))  # Whatever the error.
def purge_document(document_id: str) -> None:
    scratch.remove_unowned_folders()
    purging.purge_document(UUID(document_id))


@app.task(name=RUN_TASK, queue=Queue.MODELS, priority=-1, retry=RETRY_TRANSIENT)
def advance_run(run_id: int) -> None:
    if running.advance_run(run_id, seconds=10):  # Then other jobs get their turn.
        queue_run(run_id)


@app.task(name=CALIBRATE_TASK, queue=Queue.MODELS, priority=-1, retry=RETRY_TRANSIENT)
def advance_calibration(run_id: int) -> None:
    if calibration_runs.advance_calibration(run_id, seconds=10):  # Then other jobs get their turn.
        queue_calibration(run_id)


@app.task(name=GENERATE_TASK, queue=Queue.MODELS, priority=-1, retry=RETRY_TRANSIENT)
def generate_case(set_id: int) -> None:
    question_generation.generate_case(set_id)


@app.task(name=GRID_TASK, queue=Queue.MODELS, priority=-1, retry=RETRY_TRANSIENT)
def advance_grid(grid_id: str) -> None:
    if filling.advance_grid(UUID(grid_id), seconds=10):  # Then other jobs get their turn.
        queue_grid(UUID(grid_id))


@app.task(name=SUGGEST_TASK, queue=Queue.MODELS, priority=-5, lock=SUGGEST_TASK, queueing_lock=SUGGEST_TASK)
def check_suggestion(user_id: int) -> None:
    checking.check_next_suggestion(user_id)


@app.task(name=CHANGED_TASK, queue=Queue.UPKEEP, retry=RETRY_TRANSIENT)
def notify_askers(document_id: str) -> None:
    notices.notify_askers([UUID(document_id)])


@app.task(name=WITHHOLD_TASK, queue=Queue.UPKEEP, priority=10, retry=RetryStrategy(wait=30))  # Whatever the error.
def withhold_answers(extraction_id: int, successor_id: int) -> None:
    hidden_content.withhold_answers(extraction_id, successor_id)


@app.task(name=verified.VERIFY_TASK, queue=Queue.UPKEEP, priority=-1, retry=RETRY_TRANSIENT)
def verify_owner_answer(version_id: int) -> None:
    verified.verify_owner_answer(version_id)


@app.periodic(cron="*/15 * * * *")
@app.task(name=COMPARE_TASK, queue=Queue.MODELS, priority=-2, lock=COMPARE_TASK, queueing_lock=COMPARE_TASK)
def compare_documents(timestamp: int = 0) -> None:
    with suppress(Outage):  # The next run tries again.
        if comparing.compare_documents(seconds=10):  # Then other jobs get their turn.
            enqueue(COMPARE_TASK)


@app.periodic(cron="29 * * * *")
@app.task(name=CLUSTER_TASK, queue=Queue.MODELS, priority=-2, lock=CLUSTER_TASK, queueing_lock=CLUSTER_TASK)
def cluster_unanswered(timestamp: int = 0) -> None:
    with suppress(Outage):
        gaps.cluster_unanswered()


@app.periodic(cron="37 * * * *")
@app.task(name="chat.queue_health_mails", queue=Queue.UPKEEP, queueing_lock="queue_health_mails")
def queue_health_mails(timestamp: int = 0) -> None:
    mail.queue_weekly_mails()


@app.task(name=mail.MAIL_TASK, queue=Queue.UPKEEP, priority=-1)
def mail_health(user_id: int) -> None:
    mail.send_weekly_mail(user_id)


@app.periodic(cron="1 * * * *")
@app.task(name="chat.notify_of_superseded", queue=Queue.UPKEEP, queueing_lock="notify_of_superseded")
def notify_of_superseded(timestamp: int = 0) -> None:
    notices.notify_of_superseded()


@app.periodic(cron="13 * * * *")
@app.task(name="chat.delete_expired_conversations", queue=Queue.UPKEEP, queueing_lock="delete_expired_conversations")
def delete_expired_conversations(timestamp: int = 0) -> None:
    conversations.delete_expired_conversations()
    attachments.erase_unused_attachments()
    delete_lapsed_suggestions()


@app.periodic(cron="* * * * * */15")
@app.task(name="chat.end_abandoned_answers", queue=Queue.UPKEEP, queueing_lock="end_abandoned_answers", priority=10)
def end_abandoned_answers(timestamp: int = 0) -> None:
    interrupt_abandoned_answers()


@app.periodic(cron="* * * * *")
@app.task(name=SWEEP_TASK, queue=Queue.UPKEEP, queueing_lock="chat.sweep")
def sweep(timestamp: int = 0) -> None:
    sweeping.sweep()
    requeue_grids()
