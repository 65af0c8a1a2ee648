from knowledge.actions.collections import save_collection
from knowledge.queries.editions import suggested_editions
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from tests.support.console import Console
from tests.support.documents import found, publish

PAGE = "/admin/knowledge/document/editions/"


def edition(title, limit, note=""):
    return f"# {title}\n\n{note}\n\nBook trains through the travel desk. The hotel limit is {limit} euros a night."


def suggested():
    return [(pair.older.path, pair.newer.path) for pair in suggested_editions(OPERATOR)]


def test_editions_are_put_in_order_by_year_version_or_date(database):
    for year in (2025, 2023, 2024):
        publish(f"{year}.md", edition(f"Travel policy {year}", year - 1900))
    publish("Expenses_v10.md", edition("Expenses", 10))
    publish("Expenses_v9.md", edition("Expenses", 9))
    publish("b.md", edition("Hotels", 1, "Effective 1 May 2020"))
    publish("a.md", edition("Hotels (final)", 2, "Effective 1 June 2020"))
    assert suggested() == [
        *(("Expenses_v9.md", "Expenses_v10.md"), ("b.md", "a.md"), ("2023.md", "2024.md"), ("2024.md", "2025.md"))
    ]


def test_a_shared_title_alone_suggests_nothing(database):
    publish("de/travel.md", edition("Travel", 1))
    publish("fr/travel.md", edition("Travel", 2))
    publish("a.md", "# Plan 2024\n\nHire two engineers and open an office in Lyon.")
    publish("b.md", "# Plan 2025\n\nCut licence costs by moving storage to cheaper disks.")
    publish("c.md", edition("Hotels 2024", 1), "General")
    publish("d.md", edition("Hotels 2025", 2), "Sales")
    assert suggested() == []


def test_a_manager_confirms_or_turns_down_a_suggestion(site, people):
    old, new = (publish(f"{year}.md", edition(f"Travel policy {year}", year - 1900)) for year in (2024, 2025))
    first, second = (publish(f"r{year}.md", edition(f"Report {year}", year - 2000)) for year in (2024, 2025))
    assert "124 euros" in found("hotel limit")
    admin = Console(site, "admin")
    assert f"{old.pk}:{new.pk}" in admin.get(PAGE).text
    assert "looks like an edition" in admin.get(f"/admin/knowledge/document/{old.pk}/change/").text
    admin.post(PAGE, pair=f"{old.pk}:{new.pk}", confirm="")
    admin.post(PAGE, pair=f"{first.pk}:{second.pk}", dismiss="")
    text = found("hotel limit", deduplication=False)
    assert ["124 euros" in text, "125 euros" in text, " 24 euros" in text, suggested()] == [False, True, True, []]
    assert admin.post(PAGE, pair="a:b", confirm="").status_code == 404


def test_a_manager_sees_and_settles_only_the_pairs_of_their_collections(site, people):
    pairs = {}
    for name in ("Sales", "Legal"):
        old, new = (publish(f"{year}.md", edition(f"{name} travel {year}", year), name) for year in (2024, 2025))
        pairs[name] = f"{old.pk}:{new.pk}"
    save_collection(OPERATOR, "Sales", None, None, Audience(users=[people.hana]))
    hana = Console(site, "hana")
    assert {name for name, pair in pairs.items() if pair in hana.get(PAGE).text} == {"Sales"}
    assert [hana.post(PAGE, pair=pair, confirm="").status_code for pair in pairs.values()] == [302, 404]
