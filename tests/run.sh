# What `./run test` does once the packages are installed.
set -euo pipefail

export DJANGO_SETTINGS_MODULE=tests.settings
unset PYTHONDONTWRITEBYTECODE  # The tests start Ragsite a hundred times.

# Only as root on Debian itself: Ubuntu's Chromium is a stand-in for a snap.
install_from_debian() {
  [[ $(id -u) == 0 ]] && grep -qs '^ID=debian' /etc/os-release && apt-get update -qq &&
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@" >/dev/null
}

is_whole_suite=false
[[ $# == 0 || $* == --full ]] && is_whole_suite=true

if $is_whole_suite; then
  ruff check .
  ruff format --check .
  mypy
  lint-imports
  deptry ragsite knowledge chat
  deptry tests benchmarks --exclude '^$' --ignore DEP002,DEP004  # These may import the dev group too.
  python manage.py makemigrations --check --dry-run
fi
command -v chromium-headless-shell chromium >/dev/null || install_from_debian chromium-headless-shell ||
  install_from_debian chromium || playwright install --only-shell chromium
command -v soffice >/dev/null || install_from_debian libreoffice-writer libreoffice-impress ||
  echo "Without LibreOffice, the tests of DOC and PPT files will be skipped." >&2
[[ $(find /usr/share/fonts -name DejaVuSans.ttf 2>/dev/null) ]] || install_from_debian fonts-dejavu-core ||
  echo "The tests of scans in other languages need the font DejaVu Sans." >&2
if $is_whole_suite; then set -- "$@" --numprocesses 3 --dist loadfile --no-loadscope-reorder; fi
# A worker lowers its own priority, so beside busy tests it would starve, unless all are at the lowest.
exec nice -n 19 pytest "$@"
