"""The real settings on a throwaway data folder, whatever the developer's own environment says."""

import atexit
import os
import shutil
import tempfile

for name in list(os.environ):
    if name == "DATABASE_URL" or (name.startswith("RAGSITE_") and name != "RAGSITE_CACHE_DIR"):
        del os.environ[name]
os.environ["RAGSITE_DATA_DIR"] = tempfile.mkdtemp(prefix="ragsite-test-")
os.environ["RAGSITE_SUGGESTION_CHECKS"] = (
    "0"  # For the servers that tests start too, whose workers would load the judge.
)
# Registered first, so it runs last: after the database has stopped.
atexit.register(shutil.rmtree, os.environ["RAGSITE_DATA_DIR"], ignore_errors=True)

from ragsite.settings import *  # noqa: E402, F403

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DATABASES["default"]["OPTIONS"]["options"] = "-c synchronous_commit=off"  # noqa: F405
REVIEW_SAMPLE_PERCENT = 0
