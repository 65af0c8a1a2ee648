import pytest

from knowledge.parsing import Context, Unreadable
from knowledge.parsing.markdown import read_markdown
from tests.knowledge.parsing.structure import blocks_of, marks_of

TEMPLATE = "---\nlayout: page\n---\n"


@pytest.mark.parametrize(
    "form",
    [
        "> [!{KIND}]\n> Stop *now*.",
        "!!! {kind}\n    Stop *now*.",
        "???+{kind}\n\n    Stop *now*.",
        ":::{kind}\nStop *now*.\n:::",
        "::: {{.callout-{kind}}}\nStop *now*.\n:::",
        '{{% hint style="{kind}" %}}\nStop *now*.\n{{% endhint %}}',
        '{{{{% alert color="{kind}" %}}}}Stop *now*.{{{{% /alert %}}}}',
        "{{{{< {kind} >}}}}\nStop *now*.\n{{{{< /{kind} >}}}}",
        "```{{{kind}}}\nStop *now*.\n```",
        "{{: .{kind} }}\nStop *now*.",
        "Stop *now*.\n{{: .{kind}}}",
    ],
)
@pytest.mark.parametrize(("kind", "expected"), [("warning", "warning"), ("note", "paragraph")])
def test_callouts(read, form, kind, expected):
    parsed = read("a.md", form.format(kind=kind, KIND=kind.upper()) + "\n\nNext.")
    assert blocks_of(parsed) == [(expected, 0, "", "Stop now."), ("paragraph", 0, "", "Next.")]


@pytest.mark.parametrize(
    "source",
    [
        '!!!danger "Hot"\n    Wait.',
        ":::danger[Hot]\nWait.\n:::",
        "> [!danger] Hot\n> Wait.",
        '{% alert "Hot", "warning" %}\n  Wait.\n{% endalert %}',
    ],
)
def test_a_warning_keeps_its_title(read, source):
    assert blocks_of(read("a.md", source)) == [("warning", 0, "", "Hot\nWait.")]


def test_a_quotation_that_opens_as_a_warning_is_one_throughout(read):
    assert [kind for kind, *_ in blocks_of(read("a.md", "> **Warning:** hot.\n>\n> Wait."))] == ["warning"] * 2


def test_code_within_tabs_and_admonitions_within_a_list(read):
    source = """1. Install.

    === "Linux"

        !!! warning

            ```sh
            a


              b
            ```

                indented
2. Go.
"""
    assert blocks_of(read("a.md", source)) == [
        ("item", 0, "1", "1. Install."),
        ("paragraph", 1, "", "Linux"),
        ("code", 1, "sh", "a\n\n\n  b"),
        ("code", 1, "", "indented"),
        ("item", 0, "2", "2. Go."),
    ]


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("- [x] Laptop\n- [ ] Car", "- ☒ Laptop\n- ☐ Car"),
        ("Pay ~~5~~25.", "Pay 25."),
        ("Pay $50[^a].\n\nNext.\n\n[^a]: Per day.", "Pay $50.\n\nPer day.\n\nNext."),
        ("Use $BACKUP_DIR, at 5$ or $50\\%$.", "Use $BACKUP_DIR, at 5$ or 50%."),
        ('<TabItem value="a" label="Mac">\n\nUse brew.\n\n</TabItem>', "Mac\n\nUse brew."),
        ("PTO\n: Time off", "PTO\n\nTime off"),
        (r"So $E = mc^2$ and $a_1 \times b_1$.", "So E = mc² and a₁ × b₁."),
        ("$$\n\\frac{a}{b}\n- c\n$$", "a/b − c"),
        ("```math\n\\sqrt{x}\n```", "√(x)"),
        (
            "From $5 to $10, or US$3 and **US$4**; $HOME/$USER_NAME.",
            "From $5 to $10, or US$3 and US$4; $HOME/$USER_NAME.",
        ),
        ('[Go](/a){:target="_blank" } to {#1} or {a=b}.', "Go to {#1} or {a=b}."),
        ("!!! Do not do this !!!\n\nA ::: B\n\n:::", "!!! Do not do this !!!\n\nA ::: B\n\n:::"),
        ("Write {% if a %} or {{ name }}.", "Write {% if a %} or {{ name }}."),
        (TEMPLATE + "1. Run\n   ```\n   {% raw %}{% if a %}{% endraw %}\n   ```", "1. Run\n\n{% if a %}"),
        (TEMPLATE + '{% assign a = "b c" %}{% comment %}Draft{% endcomment %}Ask\n{% channel "it" %}.', "Ask it."),
        (TEMPLATE + "{% highlight sh %}\n# a\n  b\n{% endhighlight %}", "# a\n  b"),
    ],
)
def test_text(read, source, expected):
    assert read("a.md", source).layout.text == expected


@pytest.mark.parametrize(
    ("address", "expected"),
    [
        ("../café.md#a", "../café.md#a"),
        ("{{ site.baseurl }}/leave/", "/leave/"),
        ("{{ site.baseurl }}{% link docs/leave.md %}", "/docs/leave.md"),
        ('{% page "leave/" %}', "/leave/"),
        ('{% link "https://example.com/" %}', "https://example.com/"),
        ("{{ '/paid leave/' | relative_url }}", "/paid%20leave/"),
        ('{{< relref "leave.md#sick" >}}', "leave.md#sick"),
    ],
)
def test_a_link_keeps_a_usable_address(read, address, expected):
    assert marks_of(read("a.md", f"See [leave]({address}).")) == [("link", "leave", expected)]


@pytest.mark.parametrize(
    "source", ["![Map](a/map.png)", '{% image "a/map.png" "Map" %}', '{{< figure src="a/map.png" alt="Map" >}}']
)
def test_pictures(source):
    picture, text = read_markdown(f"{TEMPLATE}{source}\n*Text*", Context()).blocks
    assert (picture.label, picture.target, text.text.strip()) == ("Map", "a/map.png", "Text")


def test_headings_have_the_anchors_that_their_words_do_not_give(read):
    parsed = read("a.md", "# Start {#go}\n\n## Steps\n\n## Steps")
    assert parsed.layout.text == "Start\n\nSteps\n\nSteps"
    assert marks_of(parsed) == [("anchor", "", "go"), ("anchor", "", "steps-1")]


@pytest.mark.parametrize(
    "front_matter",
    [
        "---\ntitle: Leave\ntags: [a, b]\nreview:\n  due: 2026-03-01\n---\n",
        '+++\ntitle = "Leave"\ntags = ["a", "b"]\n[review]\ndue = 2026-03-01\n+++\n',
    ],
)
def test_front_matter_is_flattened(front_matter):
    reading = read_markdown(f"{front_matter}Text.", Context())
    assert reading.properties == {"title": "Leave", "tags": "a, b", "review.due": "2026-03-01"}
    assert (reading.title, [block.text for block in reading.blocks]) == ("Leave", ["Text."])


def test_aliases_cannot_multiply_front_matter():
    aliases = "".join(f"k{n + 1}: &k{n + 1} [*k{n}, *k{n}]\n" for n in range(40))
    assert read_markdown(f"---\nk0: &k0 b\n{aliases}---\nText.", Context()).properties["k1"] == "b"


def test_what_is_elsewhere_is_named(read):
    assert read("a.md", TEMPLATE + '{% include "rates.html" %}\nText.').warnings == [
        "What the page includes from other files was not read: rates.html."
    ]
    with pytest.raises(Unreadable, match="only redirects to /leave/"):
        read("a.md", "---\nredirect_to: /leave/\n---\n")


@pytest.mark.parametrize("marker", ["> ", "- ", "1. "])
def test_deep_nesting_is_read_whole_or_refused(read, marker):
    text = read("a.md", f"{marker * 150}{'[' * 50}Deep.\n\nLast.").layout.text
    assert text.endswith(f"{'[' * 50}Deep.\n\nLast.")
    with pytest.raises(Unreadable, match="more than 150 deep"):
        read("a.md", f"{marker * 1000}Deep.")
