import pytest

from chat.quoting.cutting import blocks_of
from knowledge.models import Chunk
from knowledge.retrieval.loading import passage_of, with_surroundings
from tests.support.documents import publish


@pytest.fixture
def cut(database):
    """Publishes a file, and returns all its blocks."""

    def cut(content, name="page.md"):
        chunks = Chunk.objects.filter(extraction=publish(name, content).live_extraction).order_by("position")
        return blocks_of(with_surroundings([passage_of(chunk) for chunk in chunks]))

    return cut
