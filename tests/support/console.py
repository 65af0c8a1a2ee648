"""The console's forms and buttons, filled in from the page as a browser would."""

import lxml.html

from tests.support.clients import Visitor


class Form:
    """The first form on a page that an XPath matches, with the values that a browser would send."""

    def __init__(self, page, matching):
        self.element = lxml.html.fromstring(page.text, base_url=str(page.url)).xpath(f"//form[{matching}]")[0]
        self.action = self.element.action or str(page.url)
        self.values = {}
        for name, value in self.element.form_values():
            self.values.setdefault(name, []).append(value)

    def option(self, name, label):
        """The value of the option with this label, which may be followed by a remark in brackets."""
        options = self.element.xpath(f".//select[@name='{name}']/option")
        return next(each.get("value") for each in options if each.text_content().split(" (")[0] == label)


class Console(Visitor):
    def form(self, path, field):
        return Form(self.get(path).raise_for_status(), f".//*[@name='{field}']")

    def document_form(self, document_id):
        return self.form(f"/admin/knowledge/document/{document_id}/change/", "tags")

    def submit(self, form, **changes):
        """A change to None leaves the field out, as for a box that is not ticked."""
        values = {name: value for name, value in (form.values | changes).items() if value is not None}
        return self.http.post(form.action, data=values)

    def save(self, form, **changes):
        """Submits the form, confirms if that widens access, and requires that it was accepted."""
        reply = self.submit(form, **changes)
        if 'id="confirm-widening"' in reply.text:
            reply = self.submit(Form(reply, "@id='confirm-widening'"))
        assert reply.status_code == 302, errors_on(reply)
        self.get(reply.headers["Location"])  # Or its message, which names the document, would show on a later page.

    def press(self, model, pk, button):
        reply = self.post(f"/admin/knowledge/{model}/{pk}/do/{button}/", confirmed="yes")
        assert reply.status_code == 302, errors_on(reply)

    def add_folder_source(self, name, folder, collection):
        """Returns its id. It syncs now, and after that only when asked."""
        form = self.form("/admin/knowledge/source/add/?kind=folder", "folder")
        self.save(form, name=name, folder=str(folder), collection=form.option("collection", collection), interval=0)
        listing = lxml.html.fromstring(self.get("/admin/knowledge/source/").text)
        return listing.xpath(f"//a[text()='{name}']/@href")[0].split("/")[-3]

    def share(self, conversation):
        """Returns the path of the link."""
        self.post(f"/conversations/{conversation}/share")
        page = lxml.html.fromstring(self.get(f"/conversations/{conversation}/share").text)
        return page.get_element_by_id("link").value.removeprefix(self.site)


def errors_on(reply):
    page = lxml.html.fromstring(reply.text or "<p/>")
    errors = [each.text_content().strip() for each in page.xpath("//*[contains(@class, 'error')]")]
    return f"{reply.status_code}: {' '.join(errors) or reply.text[:300]}"
