from uuid import uuid4

from knowledge.retrieval.passages import Passage, Scores


def passage(body, start=0, title="Policy", table_header=""):
    scores = Scores(0.6, 1.0, 1.0, 5.0, 1.0)
    return Passage(1, 1, uuid4(), "policy.md", 1, title, (), None, start, start + len(body), body, table_header, scores)
