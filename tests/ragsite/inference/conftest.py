import pytest

from tests.support.encoders import EncoderServer


@pytest.fixture
def encoders():
    with EncoderServer() as server:
        yield server
