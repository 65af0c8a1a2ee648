import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import IO
from urllib.parse import urlsplit

import urllib3
from django import forms
from django.conf import settings
from django.utils.translation import gettext, gettext_lazy
from minio import Minio
from minio.error import InvalidResponseError, MinioException, S3Error

from knowledge.sources.connector import Connector, Found, Known, Trouble, Unreachable
from knowledge.sources.network import cause_of, download, guarded_client
from knowledge.sources.urls import WebAddressField
from knowledge.text.paths import is_litter
from ragsite.errors import UserError

_FAILURES = (MinioException, urllib3.exceptions.HTTPError, ValueError, SyntaxError)  # The last: a reply that is no XML.


class Bucket(Connector):
    kind = "bucket"
    label = gettext_lazy("S3 bucket")
    description = gettext_lazy("Amazon S3, or any storage that speaks its protocol.")

    class Settings(forms.Form):
        bucket = forms.RegexField(r"^\w[\w.-]{1,61}\w$", label=gettext_lazy("Bucket"))
        endpoint = WebAddressField(
            initial="https://s3.amazonaws.com",
            help_text=gettext_lazy("Without the bucket's name."),
            label=gettext_lazy("Endpoint"),
        )
        folder = forms.CharField(
            required=False,
            max_length=500,
            help_text=gettext_lazy("Within the bucket; empty for all of it."),
            label=gettext_lazy("Folder"),
        )
        region = forms.SlugField(
            required=False,
            help_text=gettext_lazy("Needed only if the key may not look it up."),
            label=gettext_lazy("Region"),
        )
        access_key = forms.CharField(
            required=False,
            max_length=200,
            help_text=gettext_lazy("Empty for a public bucket."),
            label=gettext_lazy("Access key"),
        )
        secret_key = forms.CharField(
            required=False, max_length=500, widget=forms.PasswordInput, label=gettext_lazy("Secret key")
        )

    def survey(self, known: Mapping[str, Known]) -> Iterator[Found | Trouble]:
        endpoint, prefix = urlsplit(self.settings["endpoint"]), f"{self.settings['folder'].strip('/')}/".lstrip("/")
        with guarded_client() as http:
            try:
                client = Minio(
                    endpoint.netloc,
                    access_key=self.settings["access_key"] or None,
                    secret_key=self.settings.get("secret_key") or None,
                    secure=endpoint.scheme == "https",
                    region=self.settings["region"] or None,
                    http_client=http,
                )
                for item in client.list_objects(self.settings["bucket"], prefix, recursive=True):
                    key = item.object_name or ""
                    path = key.removeprefix(prefix)
                    if not key.endswith("/") and not any(map(is_litter, path.split("/"))):
                        fingerprint = f"{item.etag}:{item.size}:{item.last_modified}"
                        yield Found(key, path, fingerprint, partial(self._fetch, client, key))
            except _FAILURES as error:
                raise Unreachable(
                    gettext("The bucket cannot be listed ({reason}).").format(reason=_cause(error))
                ) from error

    def _fetch(self, client: Minio, key: str) -> IO[bytes]:
        try:
            return download(client.get_object(self.settings["bucket"], key), settings.MAX_FILE_BYTES)
        except _FAILURES as error:
            raise UserError(gettext("It cannot be downloaded ({error}).").format(error=_cause(error))) from error


def _cause(error: Exception) -> str:
    if isinstance(error, InvalidResponseError):  # Also for a proper error under an unexpected content type.
        code = re.search(r"<Code>(\w+)|Response code: (\d+)(?!.*<Code>)", str(error), re.S)
        return (
            code[1] or gettext("status {status}").format(status=code[2]) if code else gettext("the reply is not S3's")
        )
    return f"{error.code}: {str(error.message).rstrip('.')}" if isinstance(error, S3Error) else cause_of(error)
