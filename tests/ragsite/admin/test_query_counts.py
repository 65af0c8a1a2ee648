import pytest
from django.contrib.auth.models import Group
from django.db import connection
from django.test.utils import CaptureQueriesContext

from knowledge.readers.audiences import Audience
from ragsite.accounts.actions import create_token, save_user
from ragsite.accounts.identity import OPERATOR
from tests.support.documents import LEAVE, publish

QUERIES = {
    "/": 11,
    "/admin/": 38,
    "/admin/knowledge/document/": 18,
    "/admin/knowledge/decision/": 12,
    "/admin/knowledge/collection/": 9,
    "/admin/accounts/user/": 10,
    "/admin/auth/group/": 8,
    "/admin/accounts/auditevent/": 8,
    "/api/v1/documents": 8,
    "/api/v1/collections": 3,
}


@pytest.mark.parametrize("rows", [2, 6])
def test_a_list_takes_the_same_few_queries_however_long_it_is(people, client, rows):
    for number in range(rows):
        user, _ = save_user(OPERATOR, f"person{number}", "employee", [f"Team {number}"])
        publish("leave.md", LEAVE, f"Shelf {number}", Audience(list(Group.objects.all()), [user]))
        publish(f"{number}.pdf", b"%PDF-1.4 and no more")
    client.force_login(people.admin)
    headers, counts = {"Authorization": f"Bearer {create_token(OPERATOR, people.admin)}"}, {}
    for page in [*QUERIES, *QUERIES]:  # The first visit fills Django's own caches.
        with CaptureQueriesContext(connection) as queries:
            assert client.get(page, headers=headers).status_code == 200
        counts[page] = len(queries)
    assert counts == QUERIES
