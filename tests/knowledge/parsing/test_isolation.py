"""One bad file fails alone."""

import os
import threading

import psutil
import pytest

from knowledge.parsing import Unreadable
from knowledge.parsing.isolation import ParserProcess, Request
from tests.support.processes import is_alive
from tests.support.waiting import wait_for


@pytest.fixture
def parser(tmp_path):
    process = ParserProcess()

    def parse(path, seconds=120, megabytes=2000):
        return process.parse(Request(path, "a.csv", tmp_path, ["eng"], seconds, megabytes), lambda share: None)

    process.read = parse
    os.mkfifo(tmp_path / "hangs")  # Opening it waits for ever.
    yield process
    (tmp_path / "good").write_text("a,b\n1,2")
    assert parse(tmp_path / "good").layout.text == "a | b\n1 | 2"
    child = psutil.Process(process._process.pid)
    process.stop()
    assert not is_alive(child)


def test_a_reader_that_hangs_is_stopped(parser, tmp_path):
    with pytest.raises(Unreadable, match="no progress for 1 seconds"):
        parser.read(tmp_path / "hangs", seconds=1)


def test_a_reader_that_swells_is_stopped(parser, tmp_path):
    (tmp_path / "large").write_text("one,two,three\n" * 2_000_000)
    with pytest.raises(Unreadable, match="more than 100 MB of memory"):
        parser.read(tmp_path / "large", megabytes=100)


def test_a_reader_that_crashes_is_replaced(parser, tmp_path):
    threading.Thread(target=lambda: wait_for(lambda: parser._process).kill()).start()
    with pytest.raises(Unreadable, match="crashed on this file"):
        parser.read(tmp_path / "hangs")
