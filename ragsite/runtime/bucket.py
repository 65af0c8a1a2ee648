"""Stores originals in S3, and raises the errors that callers of a file storage expect."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError, ConnectionError, HTTPClientError
from django.core.files import File
from django.utils.translation import gettext
from storages.backends.s3 import S3Storage

from ragsite.errors import Outage, Unavailable


def client_config(endpoint_url: str | None, **options: Any) -> Config:
    return Config(
        connect_timeout=5,
        retries={"mode": "standard"},
        # Many servers besides Amazon's know neither buckets as host names nor the newer checksums.
        s3={"addressing_style": "path" if endpoint_url else "auto"},
        request_checksum_calculation="when_required",
        response_checksum_validation="when_required",
        **options,
    )


class BucketStorage(S3Storage):
    def __init__(self, **options: Any) -> None:
        super().__init__(client_config=client_config(options.get("endpoint_url")), **options)

    def _open(self, name: str, mode: str = "rb") -> "File[bytes]":
        """Download the whole object to disk, since readers seek in it and hand it to child processes."""
        copy = tempfile.TemporaryFile()  # noqa: SIM115 - the caller closes it.
        with _as_file_errors(name):
            self.bucket.download_fileobj(self._normalize_name(name), copy)
        copy.seek(0)
        return File(copy, name)

    def _save(self, name: str, content: Any) -> str:
        with _as_file_errors(name):
            return super()._save(name, content)

    def exists(self, name: str) -> bool:
        with _as_file_errors(name):
            return super().exists(name)

    def size(self, name: str) -> int:
        with _as_file_errors(name):
            return super().size(name)

    def delete(self, name: str) -> None:
        with _as_file_errors(name):
            super().delete(name)


@contextmanager
def _as_file_errors(name: str) -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        code, status = error.response["Error"].get("Code"), error.response["ResponseMetadata"]["HTTPStatusCode"]
        if status == 404 and code != "NoSuchBucket":
            raise FileNotFoundError(name) from error
        raise (Outage if status >= 500 else Unavailable)(
            gettext("The bucket of originals refused the request ({code}).").format(code=code)
        ) from error
    except (ConnectionError, HTTPClientError) as error:
        raise Outage(gettext("The bucket of originals cannot be reached.")) from error
    except BotoCoreError as error:
        raise Unavailable(
            gettext("The bucket of originals is not set up right ({kind}).").format(kind=type(error).__name__)
        ) from error
