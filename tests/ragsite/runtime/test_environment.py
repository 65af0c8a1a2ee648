import pytest

from ragsite.errors import SetupError
from ragsite.runtime import environment


def test_a_wrong_choice_names_the_right_ones(monkeypatch):
    monkeypatch.setenv("RAGSITE_LOG_FORMAT", "xml")
    with pytest.raises(SetupError, match="must be text or json, not 'xml'"):
        environment.choice("RAGSITE_LOG_FORMAT", ["text", "json"])
