from asgiref.sync import sync_to_async
from django.db import InterfaceError, OperationalError
from procrastinate import RetryStrategy
from procrastinate.contrib.django import app
from procrastinate.jobs import Status

from knowledge import ingestion
from knowledge.actions.documents import INGEST_TASK
from knowledge.actions.extractions import fail_extraction

MAX_ATTEMPTS = 3


@app.task(name=INGEST_TASK, retry=RetryStrategy(wait=5, retry_exceptions=[OperationalError, InterfaceError]))
def ingest(extraction_id: int) -> None:
    ingestion.ingest(extraction_id)


@app.periodic(cron="* * * * * */15")
@app.task(name="knowledge.recover_jobs", queueing_lock="recover_jobs", priority=10)
async def recover_jobs(timestamp: int = 0) -> None:
    """procrastinate leaves the jobs of a killed worker as they are."""
    for job in await app.job_manager.get_stalled_jobs():
        if job.task_name == INGEST_TASK and job.attempts + 1 < MAX_ATTEMPTS:
            await app.job_manager.retry_job(job)
            continue
        if job.task_name == INGEST_TASK:
            reason = f"The worker stopped {MAX_ATTEMPTS} times on this file; it may be too large or damaged."
            await sync_to_async(fail_extraction)(int(str(job.task_kwargs["extraction_id"])), reason)
        await app.job_manager.finish_job(job, Status.FAILED, delete_job=True)
