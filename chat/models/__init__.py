from chat.models.answers import Answer, AnswerEvent, AnswerSource, Citation
from chat.models.conversations import Conversation, Turn

__all__ = ["Answer", "AnswerEvent", "AnswerSource", "Citation", "Conversation", "Turn"]
