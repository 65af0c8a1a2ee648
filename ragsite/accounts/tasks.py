from django.contrib.sessions.models import Session
from django.db.models.functions import Now
from procrastinate import RetryStrategy
from procrastinate.contrib.django import app

from ragsite.accounts import passwords
from ragsite.accounts.models import RateLimitCounter
from ragsite.jobs import Queue


@app.task(
    name=passwords.MAIL_TASK, queue=Queue.UPKEEP, priority=8, retry=RetryStrategy(max_attempts=4, exponential_wait=4)
)
def mail_password_link(user_id: int) -> None:
    passwords.mail_link(user_id)


@app.periodic(cron="7 * * * *")
@app.task(name="accounts.forget_expired", queue=Queue.UPKEEP, queueing_lock="forget_expired")
def forget_expired(timestamp: int = 0) -> None:
    RateLimitCounter.objects.filter(ends_at__lt=Now()).delete()
    Session.objects.filter(expire_date__lt=Now()).delete()
