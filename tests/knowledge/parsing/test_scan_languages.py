"""Scans are read in their own language, with nothing set up."""

import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

from knowledge.parsing import Unreadable, tesseract
from knowledge.parsing.ocr.languages import OFTEN_MISTAKEN, PACKS
from knowledge.parsing.ocr.print_detection import has_print
from ragsite.errors import SetupError
from ragsite.runtime import programs
from tests.support.files import saved

ENGLISH = ["Travel costs are repaid within thirty days of the claim.", "The manager approves the trip and the hotel."]
GERMAN = ["Die Hotelkosten betragen höchstens 120 Euro pro Nacht.", "Größere Beträge müssen vorher genehmigt werden."]
SPANISH = ["El señor Muñoz firmó el contrato en mayo."]
RUSSIAN = ["Сотрудник имеет право на отпуск 28 дней.", "Расходы на поездку возмещаются каждый месяц."]


def printed(texts):
    image = Image.new("L", (1400, 100 + 64 * len(texts)), "white")
    ImageDraw.Draw(image).text((50, 50), "\n".join(texts), font=ImageFont.truetype("DejaVuSans.ttf", 40), spacing=24)
    return image


def scanned(*images):
    return saved(images[0], "PDF", resolution=300, save_all=True, append_images=images[1:], quality=95)


def words(*texts):
    return " ".join(texts).split()


@pytest.fixture
def runs(monkeypatch):
    """The languages of each run of Tesseract."""
    seen, run = [], tesseract._run

    def recorded(image, context, languages, options):
        seen.append("+".join(languages))
        return run(image, context, languages, options)

    monkeypatch.setattr(tesseract, "_run", recorded)
    return seen


@pytest.mark.parametrize(
    "texts", [GERMAN, SPANISH, RUSSIAN, ["Ansprechpartner ist Herr Schäfer."], [*ENGLISH, "", *RUSSIAN]]
)
def test_a_scan_is_read_in_its_own_languages(read, texts):
    parsed = read("a.pdf", scanned(printed(texts)))
    assert (parsed.layout.text.split(), parsed.warnings) == (words(*texts), [])


def test_a_picture_in_another_script_that_lies_on_its_side(read):
    picture = saved(printed(RUSSIAN).rotate(90, expand=True), "PNG")
    assert read("a.png", picture).layout.text.split() == words(*RUSSIAN)


def test_the_language_is_found_once_and_again_where_it_changes(read, runs):
    text = read("a.pdf", scanned(printed(GERMAN), printed(GERMAN[::-1]), printed(SPANISH))).layout.text
    assert text.split() == words(*GERMAN, *GERMAN[::-1], *SPANISH)
    assert [run for run in runs if run != "osd"] == ["eng", "deu", "deu", "deu", "spa"]


def test_english_and_the_languages_that_are_set_are_read_once(read, runs):
    read("a.pdf", scanned(printed(ENGLISH)))
    read("b.pdf", scanned(printed(RUSSIAN)), ocr_languages=["eng", "rus"])
    assert runs == ["eng", "eng+rus"]


def test_a_language_that_cannot_be_had_is_named(read, monkeypatch):
    program = tesseract.find_tesseract(["eng"])

    def offline(name, label):
        raise SetupError("Could not download Tesseract.")

    monkeypatch.setattr(tesseract.shutil, "which", lambda name: program)
    monkeypatch.setattr(tesseract, "_languages", lambda program: {"eng", "osd"})
    monkeypatch.setattr(programs, "program", offline)
    warnings = read("a.pdf", scanned(printed(GERMAN), printed(ENGLISH), printed(RUSSIAN))).warnings
    lacking = "The text on page {} needs Tesseract's language “{}”, which is not installed and could not be downloaded."
    assert warnings[-2:] == [lacking.format(1, "deu"), lacking.format(3, "rus")]


def test_the_tesseract_that_is_downloaded_has_every_language():
    wanted = {*OFTEN_MISTAKEN, *(pack for packs in PACKS.values() for pack in packs.values())}
    assert wanted - tesseract._languages(tesseract.find_tesseract(wanted)) == set()


def test_a_picture_without_print_needs_no_recognition(read, runs):
    logo = Image.new("RGB", (400, 400), "white")
    ImageDraw.Draw(logo).regular_polygon((200, 200, 150), 6, fill="navy")
    for image in (logo, Image.effect_noise((400, 300), 60)):
        with pytest.raises(Unreadable, match="no text"):
            read("a.png", saved(image, "PNG"))
    assert runs == []


@pytest.mark.parametrize(
    "change",
    [
        ImageOps.invert,
        lambda image: image.point(lambda value: 200 + value // 6),
        lambda image: image.reduce(4),
        lambda image: image.crop((40, 40, 180, 110)).resize((2800, 1400)),
        lambda image: image.rotate(90, expand=True),
    ],
    ids=["white on black", "faint", "small", "huge", "sideways"],
)
def test_print_of_any_kind_is_noticed(change):
    assert has_print(change(printed(ENGLISH[:1])))
