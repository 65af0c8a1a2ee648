"""Calling the REST API."""


def body_of(reply):
    assert reply.is_success, reply.text
    return reply.json()


def items_of(reply):
    return body_of(reply)["items"]


def refusal(reply, status=422):
    assert reply.status_code == status, reply.text
    return reply.json()["detail"]


def gain_of(reply):
    """What a request that was refused for widening access would have given."""
    assert "agreed_gain" in refusal(reply, 409)
    return reply.json()["gain"]


def agreed(reply):
    """The query with which to send that request again."""
    return {"agreed_gain": gain_of(reply)["digest"]}
