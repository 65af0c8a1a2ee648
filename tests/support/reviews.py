"""Flagging an answer, and filling in the review screen."""

import html
import re


def flag(asker, chat):
    """Return the address of the answer's review."""
    asker.post(f"/answers/{chat['answer']}/feedback", reason="wrong").raise_for_status()
    return f"/review/{chat['answer']}"


def tokens_in(page, ticked=False):
    pattern = r'name="evidence" value="([^"]+)"' + (" checked" if ticked else "")
    return list(map(html.unescape, re.findall(pattern, page.text)))


def passage_with(reviewer, review, words):
    """Search from the review screen, and return the token of the best passage."""
    return tokens_in(reviewer.get(f"{review}/passages", params={"q": words}))[0]


def judge(reviewer, review, correction="", **fields):
    reply = reviewer.post(review, **{"result": "wrong", "cause": "writing", "correction": correction} | fields)
    assert reply.status_code == 302, reply.text


def link_to(owner, chat):
    owner.post(f"{chat['url']}/share")
    return re.search(r"/shared/[\w-]+", owner.get(f"{chat['url']}/share").text)[0]
