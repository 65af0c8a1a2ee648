import pytest

from chat.models import Turn
from chat.views.filters import FilterForm
from knowledge.actions.collections import save_collection
from knowledge.actions.documents import withdraw_document
from knowledge.models import Collection
from knowledge.readers.audiences import Audience
from ragsite.accounts.identity import OPERATOR
from ragsite.errors import UserError
from tests.support.documents import LEAVE, LEAVE_QUESTION, PARKING, narrow, publish

WARNING = "that you can no longer search"


def test_one_document_is_named_by_its_path_title_or_file_name(people):
    leave, parking = publish("hr/leave.md", LEAVE), publish("parking.md", PARKING)
    publish("old/parking.md", f"{PARKING} It is full.")
    publish("secret.md", "# Merger\n\nSoon.", audience=Audience())

    def named(name):
        return FilterForm(people.eli, {"document": name}).scope().documents

    assert named("hr/leave.md") == named("leave POLICY") == named("leave.md") == [leave.pk]
    assert named("parking.md") == [parking.pk]
    for name, error in {"Parking": "old/parking.md, parking.md", "Merger": "no document named", "%": "no doc"}.items():
        with pytest.raises(UserError, match=error):
            named(name)
    withdraw_document(OPERATOR, parking)
    with pytest.raises(UserError, match="has been withdrawn"):
        named("parking.md")


@pytest.mark.parametrize("change", ["withdrawn", "closed", "collection closed"])
def test_a_filter_never_widens_without_a_word(eli, parking, change):
    save_collection(OPERATOR, "Rules", [], True)
    leave = publish("leave.md", LEAVE, "Rules")
    chosen = {"collection": "Rules"} if change == "collection closed" else {"document": "Leave policy"}
    url = eli.post("/ask", question=LEAVE_QUESTION, **chosen).json()["url"]
    eli.frames(Turn.objects.get().answers.get().pk)
    assert WARNING not in eli.get(url).text
    if change == "withdrawn":
        withdraw_document(OPERATOR, leave)
    else:
        narrow(leave, Audience()) if change == "closed" else Collection.objects.filter(name="Rules").update(
            everyone=False
        )
    page = eli.get(url).text
    assert (WARNING in page, 'value="leave.md"' in page) == (True, change == "withdrawn")
