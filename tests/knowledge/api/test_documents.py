from tests.support.clients import api_client
from tests.support.documents import LEAVE, publish, run_jobs


def upload(client, name="leave.md", content=LEAVE, **fields):
    return client.post("/documents", files={"file": (name, content.encode())}, data=fields)


def test_a_documents_life(site, people, admin):
    eli = api_client(site, people.eli)
    reply = upload(admin, path="policies/leave.md", collection="People").json()
    url = f"/documents/{reply['id']}"
    assert (reply["status"], admin.get(f"{url}/text").status_code) == ("queued", 409)
    run_jobs()
    expected = {
        "filename": "leave.md",
        "version": 1,
        "status": "ready",
        "error": None,
        "warnings": [],
        "chunks": 2,
    }
    assert admin.get(url).json().items() >= expected.items()
    assert (eli.get(url).status_code, eli.get("/collections").json()) == (404, [])

    assert admin.post("/collections", json={"name": "People", "everyone": True}).json()["everyone"]
    assert "27 days" in eli.get(f"{url}/text").json()["text"]
    [result] = eli.post("/search", json={"query": "sick note", "k": 1, "collections": ["People"]}).json()["results"]
    assert result.keys() >= {"document_id", "filename", "title", "page", "text", "score"}
    assert result["text"] == "You need a doctor's note from the fourth day of illness."

    assert admin.delete(url).status_code == 204
    assert eli.post("/search", json={"query": "sick note"}).json()["results"] == []
    assert eli.get(url).status_code == 404


def test_an_upload_can_be_narrowed_from_the_start(site, people, admin):
    url = f"/documents/{upload(admin, users=['eli'], groups=['HR']).json()['id']}"
    statuses = [api_client(site, user).get(url).status_code for user in (people.eli, people.hana, people.rae)]
    assert statuses == [200, 200, 404]


def test_only_admins_change_things(site, people):
    document = publish("leave.md", LEAVE)
    for client in (api_client(site, people.eli), api_client(site, people.rae)):
        assert upload(client).status_code == 403
        assert client.post("/collections", json={"name": "General"}).status_code == 403
        assert client.delete(f"/documents/{document.pk}").status_code == 403


def test_tokens(site, people, admin):
    assert api_client(site, token="rs_guess").get("/collections").status_code == 401
    assert admin.get("/collections").status_code == 200
    people.admin.is_active = False
    people.admin.save()
    assert admin.get("/collections").status_code == 401


def test_every_error_is_a_sentence_that_names_the_cause(admin, settings):
    settings.MAX_FILE_BYTES = 2**20
    chunked = iter([b"x" * 2**20] * 3)
    for response, status, cause in [
        (admin.post("/search", json={}), 422, "query"),
        (admin.post("/search", content=b"{"), 400, "parse"),
        (admin.post("/search", json={"query": " \x00"}), 422, "empty"),
        (admin.post("/search", json={"query": "a", "k": 101}), 422, "100"),
        (admin.post("/search", json={"query": "a", "filters": {"colour": 1}}), 422, "colour"),
        (admin.post("/ask", json={"question": "a" * 4001}), 422, "4,000"),
        (admin.post("/ask", json={"question": "a", "collections": ["No\x00pe"]}), 404, "Nope"),
        (admin.post("/collections", json={"name": " "}), 422, "name"),
        (admin.get("/documents/7"), 404, "no such document"),
        (admin.get("/search"), 405, "POST"),
        (admin.get("/nothing"), 404, "nothing at this address"),
        (admin.post("/documents"), 422, "file"),
        (upload(admin, content=""), 422, "empty"),
        (upload(admin, path="../x.md"), 422, ".."),
        (upload(admin, groups=["Typo"]), 404, "Typo"),
        (upload(admin, content="x" * (2**20 + 1)), 413, "1 MB"),
        (upload(admin, content="x" * 2**23), 413, "1 MB"),
        (admin.post("/documents", content=chunked), 413, "1 MB"),
    ]:
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), response.text


def test_text_that_the_database_cannot_store_is_cleaned(admin):
    publish("leave.md", LEAVE)
    body = rb'{"question": "annual\u0000 leave \ud800days", "history": [{"role": "user", "content": "\u0000"}]}'
    assert "27 days" in admin.post("/ask", content=body).json()["answer"]


def test_a_tag_that_is_sent_again_with_stray_spaces_is_kept(admin):
    url = f"/documents/{upload(admin).json()['id']}"
    admin.patch(url, json={"tags": ["leave", "old"]})
    assert admin.patch(url, json={"tags": [" leave ", "pay"]}).json()["tags"] == ["leave", "pay"]
