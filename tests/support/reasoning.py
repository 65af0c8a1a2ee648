from knowledge.llm.reasoning import ReasoningFilter


def without_reasoning(text, is_complete):
    """The text outside reasoning tags, when it arrives in one piece."""
    sorter = ReasoningFilter()
    sorter.add(text)
    if is_complete:
        sorter.end()
    return sorter.text.rstrip()
