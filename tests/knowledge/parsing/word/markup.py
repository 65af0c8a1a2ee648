"""Writes small Word files from WordprocessingML."""

from tests.support.files import archive

OFFICE = "http://schemas.openxmlformats.org/officeDocument/2006"
DRAWING = "http://schemas.openxmlformats.org/drawingml/2006"
NAMESPACES = " ".join(
    f'xmlns:{prefix}="{name}"'
    for prefix, name in {
        "w": "http://schemas.openxmlformats.org/wordprocessingml/2006/main",
        "r": f"{OFFICE}/relationships",
        "m": f"{OFFICE}/math",
        "a": f"{DRAWING}/main",
        "c": f"{DRAWING}/chart",
        "dgm": f"{DRAWING}/diagram",
        "wp": f"{DRAWING}/wordprocessingDrawing",
        "w14": "http://schemas.microsoft.com/office/word/2010/wordml",
        "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
        "mc": "http://schemas.openxmlformats.org/markup-compatibility/2006",
        "v": "urn:schemas-microsoft-com:vml",
        "o": "urn:schemas-microsoft-com:office:office",
    }.items()
)
BREAK = "<w:r><w:lastRenderedPageBreak/></w:r>"


def parts(*body, links=None, **related):
    """Return a file's parts. The name of each related one is its identifier and, less any digit, its kind."""
    members, links = {}, {name: f'{target}" TargetMode="External' for name, target in (links or {}).items()}
    for name, content in related.items():
        is_xml = isinstance(content, str)
        links[name] = f"{name}.xml" if is_xml else name
        members[f"word/{links[name]}"] = f"<w:{name} {NAMESPACES}>{content}</w:{name}>" if is_xml else content
    listed = "".join(
        f'<Relationship Id="{name}" Type="{OFFICE}/relationships/{name.rstrip("0123456789")}" Target="{target}"/>'
        for name, target in links.items()
    )
    return members | {
        "word/document.xml": f"<w:document {NAMESPACES}><w:body>{''.join(body)}</w:body></w:document>",
        "word/_rels/document.xml.rels": f"<Relationships>{listed}</Relationships>",
    }


def word(*body, **related):
    return archive(parts(*body, **related))


def val(**values):
    return "".join(f'<w:{name} w:val="{value}"/>' for name, value in values.items())


def shading(fill):
    return f'<w:shd w:val="clear" w:color="auto" w:fill="{fill}"/>'


def font(name):
    return f'<w:rFonts w:ascii="{name}" w:hAnsi="{name}"/>'


def run(text, properties="", **values):
    return f'<w:r><w:rPr>{properties}{val(**values)}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def p(*content, properties="", **values):
    runs = "".join(each if each.startswith("<") else run(each) for each in content)
    return f"<w:p><w:pPr>{val(**values)}{properties}</w:pPr>{runs}</w:p>"


def style(name, content="", kind="paragraph", **values):
    identifier = name.replace(" ", "")
    return f'<w:style w:type="{kind}" w:styleId="{identifier}">{val(name=name, **values)}{content}</w:style>'


def cell(content, properties="", **values):
    return f"<w:tc><w:tcPr>{properties}{val(**values)}</w:tcPr>{content if '<' in content else p(content)}</w:tc>"


def row(*cells, properties=""):
    written = "".join(each if each.startswith("<w:tc>") else cell(each) for each in cells)
    return f"<w:tr><w:trPr>{properties}</w:trPr>{written}</w:tr>"


def table(*rows, **values):
    return f"<w:tbl><w:tblPr>{val(**values)}</w:tblPr>{''.join(rows)}</w:tbl>"


def field(instruction, result="", form=""):
    start = f'<w:r><w:fldChar w:fldCharType="begin"><w:ffData>{form}</w:ffData></w:fldChar></w:r>'
    shown = f'<w:r><w:fldChar w:fldCharType="separate"/></w:r>{run(result)}' if result else ""
    end = '<w:r><w:fldChar w:fldCharType="end"/></w:r>'
    return f"{start}<w:r><w:instrText>{instruction}</w:instrText></w:r>{shown}{end}"


def drawing(graphic, names="", is_behind=False, top=100, size=(300, 60)):
    """Return a floating drawing. Its place and size are in points."""
    return (
        f'<w:r><w:drawing><wp:anchor behindDoc="{is_behind:d}">'
        '<wp:positionH relativeFrom="column"><wp:posOffset>0</wp:posOffset></wp:positionH>'
        '<wp:positionV relativeFrom="paragraph">'
        f"<wp:posOffset>{top * 12700}</wp:posOffset></wp:positionV>"
        f'<wp:extent cx="{size[0] * 12700}" cy="{size[1] * 12700}"/><wp:wrapNone/><wp:docPr id="1" {names}/>'
        f"<a:graphic><a:graphicData>{graphic}</a:graphicData></a:graphic></wp:anchor></w:drawing></w:r>"
    )


def shape(fill, content="", **options):
    paint = f'<a:solidFill><a:srgbClr val="{fill}"/></a:solidFill>' if fill else "<a:noFill/>"
    box = f"<wps:txbx><w:txbxContent>{content}</w:txbxContent></wps:txbx>"
    return drawing(f"<wps:wsp><wps:spPr>{paint}</wps:spPr>{box}</wps:wsp>", **options)


def spans(parsed):
    return [(span.kind, span.level, parsed.layout.text[span.start : span.end]) for span in parsed.layout.spans]


def marks(parsed):
    return [(mark.kind, parsed.layout.text[mark.start : mark.end], mark.target) for mark in parsed.layout.marks]
