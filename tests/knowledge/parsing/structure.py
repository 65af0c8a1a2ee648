"""A parsed file's blocks and marks, in a form that a test can write out."""


def blocks_of(parsed):
    text = parsed.layout.text
    return [(span.kind, span.level, span.label, text[span.start : span.end]) for span in parsed.layout.spans]


def marks_of(parsed):
    return [(mark.kind, parsed.layout.text[mark.start : mark.end], mark.target) for mark in parsed.layout.marks]
