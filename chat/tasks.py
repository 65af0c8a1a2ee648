from procrastinate.contrib.django import app

from chat.actions.answers import interrupt_abandoned_answers


@app.periodic(cron="* * * * *")
@app.task(name="chat.end_abandoned_answers", queueing_lock="end_abandoned_answers", priority=10)
def end_abandoned_answers(timestamp: int = 0) -> None:
    interrupt_abandoned_answers()
