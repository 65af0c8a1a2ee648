from tests.support.files import archive


def test_opendocument(read):
    content = """<d xmlns:t="t" xmlns:b="b"><body><t:tracked-changes><t:p>20</t:p></t:tracked-changes>
    <t:h t:outline-level="1">Leave</t:h><t:p>You get<t:s/>25 days.<t:note><t:note-citation>1</t:note-citation>
    <t:note-body><t:p>A note.</t:p></t:note-body></t:note><annotation><t:p>Sure?</t:p></annotation> Enjoy.</t:p>
    <b:table><b:table-row><b:table-cell><t:p>Site</t:p></b:table-cell>
    <b:table-cell b:number-columns-repeated="2"><t:p>Staff</t:p></b:table-cell></b:table-row>
    <b:table-row b:number-rows-repeated="1000000"><b:table-cell/></b:table-row></b:table></body></d>"""
    data = archive({"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content})
    assert read("a.odt", data).layout.text == "Leave\n\nYou get 25 days. Enjoy.\n\nA note.\n\nSite | Staff | Staff"
