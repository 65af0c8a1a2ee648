import secrets
from pathlib import Path

from ragsite.runtime.locks import exclusively


def stored_secret_key(data_dir: Path) -> str:
    """Return the data folder's secret key, generating it on first use."""
    path = data_dir / "secret_key"
    with exclusively(data_dir / "secret_key.lock"):
        if not path.exists() or not path.read_text().strip():
            path.touch(mode=0o600)
            path.write_text(secrets.token_urlsafe(50))
        return path.read_text().strip()
