import pytest

from knowledge.parsing.decoding import decode

TEXTS = [
    ("The café’s “menu” costs €5.", "utf-8 utf-8-sig cp1252 utf-16 utf-16-le utf-16-be utf-32"),
    ("Lunch costs £5.", "cp1252 utf-8"),
    ("The fee is £5, or €6 abroad.", "cp1252"),
    ("Don’t park here – it’s reserved.", "cp1252"),
    ("Keep the samples in the cold room at 4 °C ± 2 until they are collected.", "cp1252"),
    ("Send your résumé to Zoë.", "cp1252 utf-8"),
    ("Die Größe der Büros ändert sich nächstes Jahr.", "latin-1"),
    ("Les employés bénéficient de congés payés dès la première année.", "cp1252"),
    ("¿Cuántos días de vacaciones tengo al año?", "cp1252"),
    ("Győr, műszak", "cp1250"),
    ("A győri üzemben az éjszakai műszak tíz órakor kezdődik.", "cp1250 iso8859-2"),
    ("Plată după o lună", "cp1250"),
    ("Angajaţii primesc plata după o lună şi au dreptul la concediu de odihnă.", "cp1250"),
    ("Każdy pracownik może wziąć urlop, jeśli złoży właściwy wniosek.", "cp1250 iso8859-2"),
    ("Každý zaměstnanec má nárok na pět týdnů dovolené.", "cp1250 iso8859-2"),
    ("Žádost o dovolenou schvaluje váš nadřízený.", "cp1250"),
    ("Święta są wolne", "cp1250 iso8859-2"),
    ("Příští týden", "cp1250"),
    ("Žiadosť o dovolenku schvaľuje vedúci.", "cp1250"),
    ("Radno vrijeme počinje u osam, a završava u četiri.", "cp1250"),
    ("Her çalışanın yılda yirmi gün izin hakkı vardır.", "cp1254"),
    ("Κάθε εργαζόμενος δικαιούται είκοσι ημέρες άδειας.", "cp1253"),
    ("Отпуск: 28 дней", "cp1251"),
    ("Каждый сотрудник получает двадцать восемь дней отпуска в год.", "cp1251 cp866 koi8-r utf-16 utf-16-le"),
    ("有給休暇は二十日です。", "cp932"),
    ("従業員は毎年二十日の有給休暇を取ることができます。", "cp932 euc-jp utf-8 utf-16"),
    ("年假为二十天。", "gbk"),
    ("员工每年可以享受二十天带薪年假，须提前申请。", "gbk utf-8"),
    ("員工每年可以享受二十天帶薪年假，須提前申請。", "big5"),
    ("직원은 매년 이십 일의 유급 휴가를 받을 수 있습니다.", "cp949"),
    ("Item,Price\r\nTea,£5\r\nCake,£12\r\n", "utf-8-sig"),
    ("Name;Ort;Betrag\r\nMüller;Köln;1.234,50 €\r\n", "cp1252 utf-8-sig"),
    ("Name\tOrt\r\nMüller\tKöln\r\n", "utf-16"),
    ("Név;Város;Műszak\r\nKovács;Győr;éjszakai\r\n", "cp1250"),
    ("Имя;Город\r\nИванов;Москва\r\n", "cp1251"),
    ("氏名,部署\r\n山田太郎,営業部\r\n", "cp932"),
    ("Our questions\r\n\r\nQuestion;Answer;Answerable\r\nCafé?;1,5;Yes\r\n;;\r\n", "cp1252"),
]
SAMPLES = [(text, encoding) for text, encodings in TEXTS for encoding in encodings.split()]
BROKEN_UTF8 = "Größere Büros für Köln, schöne Grüße ".encode() + b"\xff"


@pytest.mark.parametrize("repeats", [1, 40])
@pytest.mark.parametrize(("text", "encoding"), SAMPLES)
def test_text_is_read_as_it_was_written(text, encoding, repeats):
    text = "\n".join([text] * repeats)
    assert decode(text.encode(encoding)) == text


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_late(encoding):
    text = "a plain row,1,2\n" * 30_000 + "Müller pays £5 in Köln"
    assert decode(text.encode(encoding))[-30:] == text[-30:]


@pytest.mark.parametrize(
    ("text", "encoding", "declared"),
    [
        ("да", "koi8-r", "KOI8-R"),
        ("€5", "iso8859-15", "iso-8859-15"),
        ("café’s", "cp1252", "iso-8859-1"),
        ("café’s", "cp1252", "us-ascii"),
        ("café’s", "utf-8", "iso-8859-1"),
        ("café’s", "utf-16", "iso-8859-1"),
        ("plain", "ascii", "utf-16"),
        ("従業員は", "iso2022-jp", "iso-2022-jp"),
        ("①従業員は", "cp932", "shift_jis"),
        ("The café’s menu", "cp1252", "no-such-charset"),
    ],
)
def test_a_declared_charset_is_used_unless_the_text_is_plainly_unicode(text, encoding, declared):
    assert decode(text.encode(encoding), declared) == text


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
def test_unicode_is_taken_for_text_without_a_warning(read, encoding):
    parsed = read("note.txt", "The café’s “menu” costs €5.".encode(encoding))
    assert (parsed.layout.text, parsed.warnings) == ("The café’s “menu” costs €5.", [])


@pytest.mark.parametrize("data", [b"Item,Price\r\nTea,\xa35\r\nCake,\xa312\r\n", BROKEN_UTF8])
@pytest.mark.parametrize("name", ["a.csv", "a.txt", "a.md"])
def test_a_guessed_encoding_is_reported(read, name, data):
    [warning] = read(name, data).warnings
    assert "not valid UTF-8, and was read as cp125" in warning


def test_bytes_that_the_declared_charset_cannot_decode_are_reported(read):
    parsed = read("a.html", b"<meta charset=utf-8><p>" + BROKEN_UTF8)
    assert parsed.layout.text == "Größere Büros für Köln, schöne Grüße \ufffd"
    assert "could not be decoded" in parsed.warnings[0]
