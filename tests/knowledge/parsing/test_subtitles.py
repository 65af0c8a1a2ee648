import pytest


def vtt(*cues, step=4):
    times = [f"{seconds // 60:02}:{seconds % 60:02}.000" for seconds in range(0, step * (len(cues) + 1), step)]
    return ("WEBVTT\n\n" + "".join(f"{times[n]} --> {times[n + 1]}\n{cue}\n\n" for n, cue in enumerate(cues))).encode()


def paragraphs(parsed):
    return parsed.layout.text.split("\n\n")


def positions(parsed):
    return [position for _, position in parsed.layout.positions]


def test_a_turn_is_a_paragraph_at_its_time(read):
    data = b"""WEBVTT - recording
Kind: captions

STYLE
::cue { color: red }

NOTE checked
by Ana

intro/1-0
12:05.100 --> 12:08.000 align:start
<v.loud Chair>The <i>R&amp;D</i> site</v>

NOTE Confidence: 0.8

intro/2-0
12:08.000 --> 12:10.000
<v Chair>opens <12:09.000><c.yellow>in June.</c></v>

01:02:03.000 --> 01:02:05.000
<v Roy, Zoe>How many?</v>
<v Chair>42</v>
"""
    parsed = read("upload", data)
    assert paragraphs(parsed) == ["Chair: The R&D site opens in June.", "Roy, Zoe: How many?", "Chair: 42"]
    assert positions(parsed) == ["12:05, Chair", "1:02:03, Roy, Zoe", "1:02:03, Chair"]
    assert parsed.media_type == "text/vtt"


SRT = """1
00:00:01,000 --> 00:00:03,000
{\\an8}<font color="red">The café stays shut while a < b, on floor</font>

2
00:00:03,000 --> 00:00:05,000
12

3
00:00:05,000 --> 00:00:07,000
- Why?
- It is at
-5 degrees.
"""


@pytest.mark.parametrize(
    "data",
    [
        SRT.encode(),
        SRT.replace("\n", "\r\n").encode("utf-16"),
        SRT.replace("\n\n", "\n").encode("utf-8-sig"),
        SRT.replace("\n", "\r\r\n").encode(),
        SRT.replace(",000", ".0").encode(),
    ],
    ids=["plain", "UTF-16", "no empty lines", "doubled line ends", "short times"],
)
def test_srt_as_programs_save_it(read, data):
    parsed = read("a.txt", data)
    assert paragraphs(parsed) == ["The café stays shut while a < b, on floor 12", "Why?", "It is at -5 degrees."]
    assert (positions(parsed), parsed.media_type) == (["0:01", "0:05", "0:05"], "application/x-subrip")


@pytest.mark.parametrize(
    ("cues", "expected"),
    [
        (
            ["Ana Roy: We need", "Ana Roy: two things: a van.", "bo's iPad: Fine.", "Who is that?"],
            ["Ana Roy: We need two things: a van.", "bo's iPad: Fine.", "Who is that?"],
        ),
        (
            ["Welcome.", ">> ANA: We open", "in June.", "It is late.", ">> Good."],
            ["Welcome.", "ANA: We open in June. It is late.", "Good."],
        ),
        (
            ["Remember: lift slowly.", "Ask for", "the following: gloves.", "We start at", "9:30 sharp."],
            ["Remember: lift slowly. Ask for the following: gloves. We start at 9:30 sharp."],
        ),
        (
            ["Chair: We open", "in June.", "One thing: it is late.", "Finance lead: So it", "is.", "Yes."],
            ["Chair: We open in June. One thing: it is late.", "Finance lead: So it is. Yes."],
        ),
        (["新しい倉庫は", "六月に開きます。"], ["新しい倉庫は六月に開きます。"]),
    ],
    ids=["meeting", "broadcast", "no speakers", "named once", "no spaces"],
)
def test_speakers_named_before_their_words(read, cues, expected):
    assert paragraphs(read("a.vtt", vtt(*cues))) == expected


def test_a_colon_in_a_sentence_names_no_speaker(read):
    assert positions(read("a.vtt", vtt("Warning: it is hot.", "Wear gloves.", "Size: large."))) == ["0:00"]


@pytest.mark.parametrize(
    "cues",
    [
        [
            " \nthe<00:00.500><c> depot</c>",
            "the depot\n ",
            "the depot\nopens in",
            "opens in\n ",
            "opens in\nearly June",
        ],
        ["the", "the depot", "the depot opens", "the depot opens in", "depot opens in early June"],
    ],
    ids=["by line", "by word"],
)
def test_rolling_captions_are_read_once(read, cues):
    assert read("a.vtt", vtt(*cues)).layout.text == "the depot opens in early June"


def test_words_that_are_said_twice_stay(read):
    assert read("a.vtt", vtt("Is it safe?", "No.", "No.", "Stop.")).layout.text == "Is it safe? No. No. Stop."


def test_a_long_turn_is_cut_between_sentences(read):
    cues = ["<v Chair>We looked again at the plan for the depot and", "<v Chair>found that it holds."] * 10
    parsed = read("a.vtt", vtt(*cues))
    sentence = " We looked again at the plan for the depot and found that it holds."
    assert paragraphs(parsed) == ["Chair:" + sentence * 7, "Chair:" + sentence * 3]
    assert positions(parsed) == ["0:00, Chair", "0:56, Chair"]


def test_speech_without_punctuation_is_cut_between_cues(read):
    cues = [f"and then we count to {number}" for number in range(40)]
    assert paragraphs(read("a.vtt", vtt(*cues))) == [" ".join(cues[start : start + 16]) for start in (0, 16, 32)]
