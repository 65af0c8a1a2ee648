from uuid import UUID

from procrastinate import RetryStrategy
from procrastinate.contrib.django import app

from chat.actions import purging
from chat.actions.answers import interrupt_abandoned_answers
from knowledge.actions.purging import PURGE_TASK


@app.task(name=PURGE_TASK, retry=RetryStrategy(wait=30))  # Whatever goes wrong, it has to happen in the end.
def purge_document(document_id: str) -> None:
    purging.purge_document(UUID(document_id))


@app.periodic(cron="* * * * *")
@app.task(name="chat.end_abandoned_answers", queueing_lock="end_abandoned_answers", priority=10)
def end_abandoned_answers(timestamp: int = 0) -> None:
    interrupt_abandoned_answers()
