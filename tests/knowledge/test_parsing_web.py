import pytest


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("<nav>Menu</nav><p>Body</p><footer>Imprint</footer><style>p{}</style>", "Body"),
        ("<form><details><summary>Why?</summary>Because.</details></form>", "Why?\n\nBecause."),
        ("<dl><dt>PTO<dd>Time off</dl><figure><figcaption>Map</figure>", "PTO\n\nTime off\n\nMap"),
        ("<p>You get <del>20</del> <ins>25</ins> days.", "You get 25 days."),
        ("<p>- 5 degrees, or 10<sup>2</sup>", "- 5 degrees, or 10^2"),
        ("<ol start=3><li><p>Pay</p><ul><li>by card</ul><li>Leave</ol>", "3. Pay\n- by card\n4. Leave"),
        ("<pre>if x:\n    go()</pre>", "if x:\n    go()"),
        ("<p>Write to <a href='mailto:hr@example.com'>HR</a>.", "Write to HR (hr@example.com)."),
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


def test_prose_between_rules_is_not_front_matter(read):
    assert read("a.md", "---\nRead this first.\n\n---\nThen this.").layout.text == "Read this first.\n\nThen this."


def test_placeholders_and_code_survive_in_markdown(read):
    source = "Sign as <your name>, run `a <b> {% c %}` and <b>wait</b>."
    assert read("a.md", source).layout.text == "Sign as <your name>, run a <b> {% c %} and wait."
