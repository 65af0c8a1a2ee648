"""Encrypts stored credentials under the secret key, so that a database dump alone does not reveal them."""

import base64

from cryptography.fernet import Fernet, InvalidToken
from django.utils.crypto import salted_hmac
from django.utils.translation import gettext

from ragsite.errors import UserError


def encrypt(text: str) -> str:
    return _cipher().encrypt(text.encode()).decode()


def decrypt(token: str) -> str:
    try:
        return _cipher().decrypt(token).decode()
    except InvalidToken:
        raise UserError(
            gettext("The stored credentials were encrypted under another secret key; enter them again.")
        ) from None


def _cipher() -> Fernet:
    return Fernet(base64.urlsafe_b64encode(salted_hmac("ragsite.credentials", "", algorithm="sha256").digest()))
