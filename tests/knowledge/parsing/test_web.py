import pytest

from knowledge.parsing import Unreadable
from tests.support.files import archive


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<nav>Menu</nav><p>Body</p><footer>Imprint</footer><style>p{}</style>", "Body"),
        ("<form><details><summary>Why?</summary>Because.</details></form>", "Why?\n\nBecause."),
        ("<dl><dt>PTO<dd>Time off</dl><figure><figcaption>Map</figure>", "PTO\n\nTime off\n\nMap"),
        ("<p>You get <del>20</del> <ins>25</ins> days.", "You get 25 days."),
        ("<p>- 5 degrees, or 10<sup>2</sup>", "- 5 degrees, or 10²"),
        ("<ol start=3><li><p>Pay</p><ul><li>by card</ul><li>Leave</ol>", "3. Pay\n- by card\n4. Leave"),
        ("<pre>if x:\n    go()</pre>", "if x:\n    go()"),
        ("<p>Write to <a href='mailto:hr@example.com'>HR</a>.", "Write to HR (hr@example.com)."),
        ("<p>Apply <a href='https://example.com/f'>here</a>.", "Apply here (https://example.com/f)."),
        ("<p>See <a href='https://example.com/f'>our policy</a>.", "See our policy."),
        (
            "<form>Fee <input value=12><input type=hidden value=x><select><option>a<option selected>b</select>",
            "Fee 12 b",
        ),
        ("<html><head><title/><script src='x'/></head><p>XHTML</p></html>", "XHTML"),
        ("<body><p>One</p></body></html><p>Two</p>", "One\n\nTwo"),
        (
            "<table><tr><th>Team<th>Name<tr><td rowspan=2>IT<td>Ana<tr><td>Bo</table>",
            "Team | Name\nIT | Ana\nIT | Bo",
        ),
    ],
)
def test_html(read, markup, expected):
    assert read("page.html", markup.encode()).layout.text == expected


def test_a_declared_encoding_is_used(read):
    assert read("a.html", '<meta charset="koi8-r"><p>да'.encode("koi8-r")).layout.text == "да"


def test_front_matter_gives_the_title_and_template_tags_go(read):
    source = '---\ntitle: "Leave: a guide"\n---\n{% note %}\nSee [the form]({% link "a b" %}).\n{% endnote %}'
    parsed = read("leave.md", source)
    assert (parsed.title, parsed.layout.text) == ("Leave: a guide", "See the form.")


def test_a_title_loses_its_emphasis_but_not_a_tag_that_it_names(read):
    assert read("tags.md", "---\ntitle: Read <em>before</em> using <b>\n---\nText.").title == "Read before using <b>"


def test_prose_between_rules_is_not_front_matter(read):
    assert read("a.md", "---\nRead this first.\n\n---\nThen this.").layout.text == "Read this first.\n\nThen this."


def test_placeholders_and_code_survive_in_markdown(read):
    source = "Sign as <your name>, run `a <b> {% c %}` and <b>wait</b>."
    assert read("a.md", source).layout.text == "Sign as <your name>, run a <b> {% c %} and wait."


def test_a_book_is_read_in_the_order_of_its_spine(read):
    files = {
        "META-INF/container.xml": "<container><rootfile full-path='book/all.opf'/></container>",
        "book/all.opf": """<package><title>Field guide</title><item id="a" href="a%201.xhtml"/>
            <item id="b" href="b.xhtml"/><item id="c" href="c.xhtml"/>
            <itemref idref="b"/><itemref idref="a"/><itemref idref="c"/></package>""",
        "book/a 1.xhtml": "<p>Second.</p>",
        "book/b.xhtml": "<p>First.</p>",
    }
    parsed = read("a.zip", archive(files))
    assert (parsed.title, parsed.layout.text) == ("Field guide", "First.\n\nSecond.")
    assert parsed.warnings == ["The chapter “c.xhtml” is missing from the book."]
    with pytest.raises(Unreadable, match="DRM"):
        read("a.epub", archive(files | {"META-INF/encryption.xml": "<c URI='book/b.xhtml'/>"}))
