import subprocess
import sys

import pytest

from knowledge.text.document_names import document_names
from knowledge.text.identifiers import identifiers_in, sections_begun, sections_mentioned, whole_term
from knowledge.text.keywords import further_terms, weighted_keywords
from knowledge.text.terms import as_tsvector, terms_of


def matched(query, text):
    return weighted_keywords(query).keys() & {*terms_of(text), *further_terms(text)}


@pytest.mark.parametrize(
    ("query", "text", "other"),
    [
        ("10.0.4.17", "Connect to 10.0.4.17:8080.", "Connect to 10.0.17.4:8080."),
        ("10.0.4.17", "gateway=10.0.4.17/24", "gateway=10.0.4.170/24 has 17 hosts"),
        ("3.10.2", "Since v3.10.2-rc1", "Since v3.2.10-rc1"),
        ("fe80::1:2", "At fe80::1:2", "At fe80::2:1"),
        ("po-17-4", "PO17-4 is late", "PO-4-17 is late"),
        ("2.4", "Allow 2.4 hours", "Allow 2-4 hours"),
        ("DiskUsageHigh", "alert:disk_usage_high{host=a}", "High disk usage"),
        ("crash looping", "KubePodCrashLooping", "KubePodNotReady"),
        ("http error", "HTTPErrorRate", "GRPCErrorRate"),
        ("10^3", "10³ litres", "3 of 10 litres"),
        ("장비", "장비는 반납합니다", "출장비는 신청합니다"),
        ("휴가는", "휴가를 신청", "휴식을 신청"),
        ("육아휴직", "육아휴직제도에서는", "육아수당제도에서는"),
        ("VPN", "VPN을 켭니다", "PC를 켭니다"),
        ("อาหาร", "เบิกค่าอาหารได้", "เบิกค่าอาคารได้"),
        ("น้ำมัน", "ค่าน้\u0e4d\u0e32มันรถ", "ค่าน้ำดื่ม"),
        ("2567", "ปี๒๕๖๗", "ปี๒๕๖๖"),
        ("ອາຫານ", "ເບີກຄ່າອາຫານ", "ເບີກຄ່າເດີນທາງ"),
        ("ប្រាក់ខែ", "ស្នើសុំប្រាក់ខែបាន", "ស្នើសុំច្បាប់បាន"),
        ("လစာ", "ဝန်ထမ်းလစာကို", "ဝန်ထမ်းခွင့်ကို"),
        ("बिल", "बिल भेजें।", "बाल भेजें।"),
        ("किताब", "किताबों की सूची", "कुतुब की सूची"),
        ("दफ्तर", "दफ़्तर", "दफ्तार"),
        ("বেতন", "বেতনের জন্য", "বাতিনের জন্য"),
    ],
)
def test_a_query_shares_more_with_what_it_means_than_with_a_lookalike(query, text, other):
    assert matched(query, text) > matched(query, other)


def test_raised_and_lowered_numbers_stay_apart():
    assert terms_of("10³ $50¹ 1½ m² CO₂") == ["10", "3", "50", "1", "1", "1", "2", "m", "2", "co", "2"]


def test_ordinary_prose_has_no_identifiers():
    assert identifiers_in("The 3rd follow-up, e.g. a 30-day trial and/or PDFs for IT, costs 2,750.") == []


def test_only_a_joint_between_digits_tells_identifiers_apart():
    assert whole_term("TS-999") == whole_term("ts999")
    assert len({whole_term(each) for each in ("2.4", "24", "2-4")}) == 3


def test_a_section_begins_at_its_number_and_not_where_it_is_mentioned():
    text = "7. Term\n7.1 See section 4.2.\n30 days apply.\nArticle 9: Law"
    assert sections_begun(text, ["2 Rules", "2.4 General"]) == ["§2", "§2.4", "§7", "§7.1", "§9"]
    assert sections_mentioned("Do Section 2.4, clause 7 and §1.12.3. allow 3.5 days?") == ["§2.4", "§7", "§1.12.3"]


def test_the_opening_gives_its_proper_names_and_a_year_unless_the_path_has_one():
    opening = "The report of Norvik for 2022 follows." + " More." * 200 + " Zanzibar"
    dated, undated = (document_names(path, "Report", opening) for path in ("2023/a.pdf", "a.pdf"))
    assert [dated.count(term) for term in ("@2023", "@norvik", "@2022", "@follow", "@zanzibar")] == [3, 2, 0, 0, 0]
    assert "@2022" in undated


def test_a_tsvector_holds_each_term_once_with_its_count():
    assert as_tsvector(["a", "=2.4", "a"]) == "'a':1,2 '=2.4':1"
    assert as_tsvector(["a"] * 9999).endswith(",254,255")


def test_english_text_does_not_load_the_segmenter():
    code = "import sys, knowledge.text.keywords as k; k.further_terms('Café 2.4'); sys.exit('icu4py' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
