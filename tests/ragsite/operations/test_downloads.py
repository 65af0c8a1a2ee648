from types import SimpleNamespace

import huggingface_hub
import pytest

from ragsite.errors import SetupError
from ragsite.inference import hub


def test_a_download_that_breaks_off_is_tried_again_at_the_revision_of_the_moment(monkeypatch, tmp_path):
    revisions = iter(["gone", "here", "gone", "gone", "gone"])

    def download(name, revision, local_dir, **_):
        if revision == "gone":
            raise OSError("404 Not Found")
        local_dir.mkdir(parents=True)

    monkeypatch.setattr(hub, "cache_dir", lambda: tmp_path)
    monkeypatch.setattr(hub, "PAUSES_S", (0, 0))
    monkeypatch.setattr(huggingface_hub, "snapshot_download", download)
    monkeypatch.setattr(
        huggingface_hub, "model_info", lambda *_, **__: SimpleNamespace(sha=next(revisions), siblings=[])
    )
    assert hub.fetch_model("some/model") == hub.LocalModel(tmp_path / "models/some--model/here", "here")
    with pytest.raises(SetupError, match=r"other/model.*404"):
        hub.fetch_model("other/model")
