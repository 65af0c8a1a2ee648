# What `./run test` does once the packages are installed.
set -euo pipefail

export DJANGO_SETTINGS_MODULE=tests.settings

install_chromium() {
  if command -v chromium >/dev/null; then return; fi
  # Only Debian itself: Ubuntu's package is a stand-in for a snap.
  if [[ $(id -u) == 0 ]] && grep -qs '^ID=debian' /etc/os-release; then
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq chromium >/dev/null
  else
    playwright install chromium
  fi
}

if [[ $# == 0 ]]; then
  ruff check .
  ruff format --check .
  mypy
  lint-imports
  python manage.py makemigrations --check --dry-run
fi
install_chromium
exec pytest "$@"
