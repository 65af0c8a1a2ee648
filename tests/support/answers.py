from chat.actions.conversations import add_turn, start_conversation
from chat.models import Conversation


def start_answer_to(request):
    """A running answer that nothing is writing yet."""
    conversation = start_conversation(request.reader, Conversation.Channel.API, request.question)
    return add_turn(conversation, request.question, request.scope, None)
