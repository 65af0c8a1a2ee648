import pytest

from knowledge.parsing import Context, parse
from ragsite.operations.demo.files import render_file


@pytest.fixture
def read(tmp_path):
    """Parses bytes, or Markdown saved in the format that the name calls for."""

    def read(name, content, **options):
        path = tmp_path / "upload"
        path.write_bytes(render_file(name, content) if isinstance(content, str) else content)
        return parse(path, name, Context(**options))

    return read
