import pytest

from knowledge.text.languages import is_foreign, language_of


@pytest.mark.parametrize(
    ("text", "language"),
    [
        ("Het verlof is twintig dagen per jaar", "nl"),
        ("Every employee gets twenty days of paid leave in a year.", "en"),
        ("员工每年可以享受二十天带薪年假，须提前申请。", "zh"),
        ("", ""),
    ],
)
def test_one_sentence_is_enough(text, language):
    assert language_of(text) == language


@pytest.mark.parametrize(
    "text",
    [
        "Parking",
        "Wi-Fi: guest / sesame-123",
        "Name | Office | Extension\nZoë Müller | Köln | 4411\nJosé García | Madrid | 4412",
        "SKU | Qty | Bin\n" + "".join(f"AB-{number} | {number * 7} | C{number}\n" for number in range(200)),
    ],
    ids=["word", "note", "names", "codes"],
)
def test_short_and_tabular_english_is_not_foreign(text):
    assert not is_foreign(language_of(text))
