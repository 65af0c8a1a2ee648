from dataclasses import replace

from chat.writers.excerpts import excerpts_of, without_spans
from knowledge.text.blocks import Block, Kind, TableCell
from knowledge.text.layout import lay_out
from knowledge.text.surroundings import Surroundings
from tests.support.passages import passage


def row(*cells, kind=Kind.ROW):
    return Block(kind, cells=tuple(map(TableCell, cells)))


def laid_out(*blocks):
    layout = lay_out(blocks)
    return replace(passage(layout.text), surroundings=Surroundings(0, layout.text, layout.spans))


def prose_of(source):
    return [excerpt.prose for excerpt in excerpts_of(0, source)]


def test_a_table_without_a_header_keeps_its_first_row():
    rows = ["Owner | Finance. Ask first", "Review | Yearly"]
    assert prose_of(laid_out(*(row(*each.split(" | ")) for each in rows))) == rows
    assert prose_of(passage("Laptop | €900\nPhone | €400")) == ["Laptop | €900", "Phone | €400"]


def test_a_header_names_the_cells_even_after_a_row_is_removed():
    source = laid_out(
        row("Item", "2025", kind=Kind.HEADER_ROW), row("Desk", "Oak"), row("Lamp", "Tin"), row("Mat", "Red")
    )
    assert prose_of(passage(source.body)) == prose_of(source)
    removed = without_spans(source, [excerpts_of(0, source)[0].span])
    assert prose_of(removed) == ["Item: Lamp, 2025: Tin.", "Item: Mat, 2025: Red."]


def test_code_with_pipes_is_no_table():
    lines = ["ps aux | grep web", "ls | wc -l"]
    assert prose_of(laid_out(Block(Kind.CODE, "\n".join(lines)))) == lines
