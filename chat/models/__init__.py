from chat.models.answers import Answer, AnswerEvent, AnswerSource, Citation
from chat.models.conversations import Conversation, Turn
from chat.models.evaluation import EvalCase, EvalResult, EvalRun, EvalSet

__all__ = [
    "Answer",
    "AnswerEvent",
    "AnswerSource",
    "Citation",
    "Conversation",
    "EvalCase",
    "EvalResult",
    "EvalRun",
    "EvalSet",
    "Turn",
]
