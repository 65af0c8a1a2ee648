"""Django settings. docs/configuration.md describes each environment variable."""

import importlib.resources
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import dj_database_url

from ragsite.errors import SetupError
from ragsite.inference.presets import PRESETS
from ragsite.runtime import environment
from ragsite.runtime.authorities import trust_authorities
from ragsite.runtime.folders import data_dir
from ragsite.runtime.postgres import embedded_postgres
from ragsite.runtime.secret_key import stored_secret_key

# A wheel carries templates/ and static/ inside the package; a checkout has them beside it.
PACKAGE_DIR = Path(__file__).resolve().parent
ASSETS_DIR = PACKAGE_DIR if (PACKAGE_DIR / "templates").is_dir() else PACKAGE_DIR.parent
DATA_DIR = data_dir()

# Models

PRESET = PRESETS[environment.choice("RAGSITE_PRESET", list(PRESETS))]
EMBEDDING_MODEL = environment.text("RAGSITE_EMBEDDING_MODEL")
EMBEDDING_QUERY_PREFIX = environment.text("RAGSITE_EMBEDDING_QUERY_PREFIX")
EMBEDDING_PASSAGE_PREFIX = environment.text("RAGSITE_EMBEDDING_PASSAGE_PREFIX")
EMBEDDING_URL = environment.web_address("RAGSITE_EMBEDDING_URL")
EMBEDDING_API_KEY = environment.text("RAGSITE_EMBEDDING_API_KEY")
RERANKER_MODEL = environment.text("RAGSITE_RERANKER_MODEL")
RERANKER_URL = environment.web_address("RAGSITE_RERANKER_URL")
RERANKER_API_KEY = environment.text("RAGSITE_RERANKER_API_KEY")
RERANKER_PROTOCOL = environment.choice("RAGSITE_RERANKER_PROTOCOL", ["vllm", "tei"])
JUDGE_MODEL = environment.text("RAGSITE_JUDGE_MODEL", "google/flan-t5-large")
LOCAL_MODEL = environment.text("RAGSITE_LOCAL_MODEL")
LOCAL_MODEL_WAITING = environment.number("RAGSITE_LOCAL_MODEL_WAITING", 8)
LLAMA_SERVER = environment.text("RAGSITE_LLAMA_SERVER")
LLM_URL = environment.web_address("RAGSITE_LLM_URL")
LLM_MODEL = environment.text("RAGSITE_LLM_MODEL")
LLM_API_KEY = environment.text("RAGSITE_LLM_API_KEY")
LLM_CONTEXT_TOKENS = environment.number("RAGSITE_LLM_CONTEXT_TOKENS", 4096, minimum=1024)
LLM_ANSWER_TOKENS = environment.number("RAGSITE_LLM_ANSWER_TOKENS", min(LLM_CONTEXT_TOKENS // 4, 2048))
LLM_TIMEOUT_S = environment.number("RAGSITE_LLM_TIMEOUT", 120)
LLM_SKIP_THINKING = environment.flag("RAGSITE_LLM_SKIP_THINKING")
LLM_INSTRUCTIONS = environment.text("RAGSITE_LLM_INSTRUCTIONS")
# These variables, if set, take precedence over the console's.
LLM_VARIABLES_SET = {
    name
    for name in ("RAGSITE_LLM_CONTEXT_TOKENS", "RAGSITE_LLM_ANSWER_TOKENS", "RAGSITE_LLM_TIMEOUT")
    if environment.text(name)
}
if LLM_URL and not LLM_MODEL:
    raise SetupError("RAGSITE_LLM_URL is set, so RAGSITE_LLM_MODEL must name one of that server's models.")
if "RAGSITE_LLM_CONTEXT_TOKENS" in LLM_VARIABLES_SET and LLM_ANSWER_TOKENS > LLM_CONTEXT_TOKENS // 2:
    raise SetupError("RAGSITE_LLM_ANSWER_TOKENS may be at most half of RAGSITE_LLM_CONTEXT_TOKENS.")

# Review

REVIEW_SAMPLE_PERCENT = environment.number("RAGSITE_REVIEW_SAMPLE_PERCENT", 2, minimum=0)
if REVIEW_SAMPLE_PERCENT > 100:
    raise SetupError("RAGSITE_REVIEW_SAMPLE_PERCENT may be at most 100.")

# Limits

MAX_FILE_BYTES = environment.number("RAGSITE_MAX_FILE_MB", 200) * 2**20
PARSE_TIMEOUT_S = environment.number("RAGSITE_PARSE_TIMEOUT", 600)
PARSE_MEMORY_MB = environment.number("RAGSITE_PARSE_MEMORY_MB", 4096, minimum=64)
REQUESTS_PER_MINUTE = environment.number("RAGSITE_REQUESTS_PER_MINUTE", 120)
ATTACHMENT_BYTES = environment.number("RAGSITE_ATTACHMENT_MB", 20) * 2**20
ATTACHMENT_QUOTA_BYTES = environment.number("RAGSITE_ATTACHMENT_QUOTA_MB", 200, minimum=0) * 2**20
ANSWERS_PER_USER = environment.number("RAGSITE_ANSWERS_PER_USER", 5)
ANSWERS_AT_ONCE = environment.number("RAGSITE_ANSWERS_AT_ONCE", 64)
ANSWERS_WAITING = environment.number("RAGSITE_ANSWERS_WAITING", 100, minimum=0)
COMPARES_DOCUMENTS = not environment.flag("RAGSITE_NO_DOCUMENT_COMPARISON")
SUGGESTION_CHECKS = environment.number("RAGSITE_SUGGESTION_CHECKS", 40, minimum=0)
RETENTION_DAYS = environment.number("RAGSITE_RETENTION_DAYS", 0, minimum=0)

# Reading and sources

OCR_LANGUAGES = environment.names("RAGSITE_OCR_LANGUAGES") or ["eng"]  # Tried first. Others are detected.
SOURCE_ROOTS = environment.folders("RAGSITE_SOURCE_ROOTS")
SOURCE_TRUST_PROXY = environment.flag("RAGSITE_SOURCE_TRUST_PROXY")
SOURCE_ROLE_BUCKETS = environment.names("RAGSITE_SOURCE_ROLE_BUCKETS")
SOURCE_NETWORKS = environment.networks("RAGSITE_SOURCE_NETWORKS")

# Security

DEBUG = False
SECRET_KEY = environment.text("RAGSITE_SECRET_KEY") or stored_secret_key(DATA_DIR)
PUBLIC_URL = environment.web_address("RAGSITE_URL")
NAMED_HOSTS = environment.names("RAGSITE_ALLOWED_HOSTS")
CSRF_TRUSTED_ORIGINS = []
if PUBLIC_URL:
    _public = urlsplit(PUBLIC_URL)
    NAMED_HOSTS.append(str(_public.hostname))
    CSRF_TRUSTED_ORIGINS.append(f"{_public.scheme}://{_public.netloc}")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]", *NAMED_HOSTS]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = PUBLIC_URL.startswith("https:")
# Cookies are shared by all ports of a host, so Django's default names would clash with a neighbour's.
SESSION_COOKIE_NAME = "ragsite_session"
CSRF_COOKIE_NAME = "ragsite_csrf"
TRUSTED_PROXIES = environment.networks("RAGSITE_TRUSTED_PROXIES")
if _authorities := environment.text("RAGSITE_CA_BUNDLE"):
    trust_authorities(Path(_authorities).expanduser(), DATA_DIR / "authorities")
METRICS_TOKEN = environment.text("RAGSITE_METRICS_TOKEN")
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": ["'none'"],
        "script-src": ["'self'"],
        "style-src": ["'self'"],
        "font-src": ["'self'"],
        "img-src": ["'self'", "data:"],
        "connect-src": ["'self'"],
        "form-action": ["'self'"],
        "base-uri": ["'none'"],
        "frame-ancestors": ["'none'"],
    }
}

# Signing in

OIDC_URL = environment.web_address("RAGSITE_OIDC_URL")
OIDC_CLIENT_ID = environment.text("RAGSITE_OIDC_CLIENT_ID")
OIDC_CLIENT_SECRET = environment.text("RAGSITE_OIDC_CLIENT_SECRET")
OIDC_NAME = environment.text("RAGSITE_OIDC_NAME", "your company account")
OIDC_SCOPES = environment.names("RAGSITE_OIDC_SCOPES") or ["profile", "email"]
OIDC_GROUPS_CLAIM = environment.text("RAGSITE_OIDC_GROUPS_CLAIM", "groups")
OIDC_GROUP_MAP = environment.pairs("RAGSITE_OIDC_GROUP_MAP")
OIDC_ADMIN_GROUPS = environment.phrases("RAGSITE_OIDC_ADMIN_GROUPS")
OIDC_REVIEWER_GROUPS = environment.phrases("RAGSITE_OIDC_REVIEWER_GROUPS")
OIDC_ALLOWED_GROUPS = environment.phrases("RAGSITE_OIDC_ALLOWED_GROUPS")
OIDC_ALLOWED_DOMAINS = [name.lower().removeprefix("@") for name in environment.names("RAGSITE_OIDC_ALLOWED_DOMAINS")]
OIDC_ALLOW_ANYONE = environment.flag("RAGSITE_OIDC_ALLOW_ANYONE")
OIDC_TOKEN_DAYS = environment.number("RAGSITE_OIDC_TOKEN_DAYS", 30)
OIDC_ONLY = environment.flag("RAGSITE_OIDC_ONLY")
if (OIDC_URL or OIDC_ONLY) and not (OIDC_URL and OIDC_CLIENT_ID):
    raise SetupError("Single sign-on needs both RAGSITE_OIDC_URL and RAGSITE_OIDC_CLIENT_ID.")
if OIDC_ALLOW_ANYONE and (OIDC_ALLOWED_DOMAINS or OIDC_ALLOWED_GROUPS):
    raise SetupError("RAGSITE_OIDC_ALLOW_ANYONE cannot be on when allowed domains or groups are named.")
if OIDC_ALLOW_ANYONE and urlsplit(OIDC_URL).hostname == "accounts.google.com":
    raise SetupError(
        "Anyone can get a Google account; set RAGSITE_OIDC_ALLOWED_DOMAINS, not RAGSITE_OIDC_ALLOW_ANYONE."
    )
SOCIALACCOUNT_ADAPTER = "ragsite.accounts.sso.Adapter"
SOCIALACCOUNT_LOGIN_ON_GET = True  # The content security policy lets no form lead to another site.
SOCIALACCOUNT_REQUESTS_TIMEOUT = 15
ACCOUNT_DEFAULT_HTTP_PROTOCOL = "https" if SESSION_COOKIE_SECURE else "http"
# The provider is asked only at sign-in, so this bounds how long someone whom it has dropped stays.
SESSION_COOKIE_AGE = 3600 * environment.number("RAGSITE_SESSION_HOURS", 12 if OIDC_URL else 14 * 24)
PASSWORD_RESET_TIMEOUT = 3 * 24 * 3600
TOKEN_IDLE_DAYS = environment.number("RAGSITE_TOKEN_IDLE_DAYS", 90)

_mail = environment.mail_server("RAGSITE_SMTP_URL")
EMAIL_HOST, EMAIL_PORT, EMAIL_TIMEOUT = _mail.hostname or "", _mail.port or 25, 20
EMAIL_HOST_USER, EMAIL_HOST_PASSWORD = unquote(_mail.username or ""), unquote(_mail.password or "")
EMAIL_USE_TLS, EMAIL_USE_SSL = _mail.scheme == "smtp+tls", _mail.scheme == "smtps"
DEFAULT_FROM_EMAIL = environment.text("RAGSITE_MAIL_FROM")
if EMAIL_HOST and not (PUBLIC_URL and DEFAULT_FROM_EMAIL):
    raise SetupError("RAGSITE_SMTP_URL is set, so RAGSITE_URL and RAGSITE_MAIL_FROM must be set too.")

AUTH_USER_MODEL = "accounts.User"
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "sign-in"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]

# Storage

_database_url = environment.text("DATABASE_URL")
EMBEDDED_DATABASE = not _database_url
_database: dict[str, Any]
if EMBEDDED_DATABASE:
    _database = embedded_postgres(DATA_DIR).connection_settings()
else:
    try:
        _database = dict(dj_database_url.parse(_database_url))
    except ValueError:
        _database = {}
    if _database.get("ENGINE") != "django.db.backends.postgresql" or not _database["NAME"]:
        raise SetupError("DATABASE_URL must look like postgres://user:password@host:5432/name.")
_database["ENGINE"] = "ragsite.runtime.backend"
_database["OPTIONS"] = {
    "connect_timeout": 10,
    **_database.get("OPTIONS", {}),
    "pool": {"min_size": 1, "max_size": 20, "timeout": 15},
}
DATABASES = {"default": _database}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

SEARCH_URLS = environment.web_addresses("RAGSITE_SEARCH_URL")
SEARCH_USER, SEARCH_PASSWORD = environment.text("RAGSITE_SEARCH_USER"), environment.text("RAGSITE_SEARCH_PASSWORD")
SEARCH_SHARDS = environment.number("RAGSITE_SEARCH_SHARDS", 2)
SEARCH_TIMEOUT_S = environment.number("RAGSITE_SEARCH_TIMEOUT", 15)
if any(urlsplit(url).username for url in SEARCH_URLS):
    raise SetupError("RAGSITE_SEARCH_URL may hold no account; set RAGSITE_SEARCH_USER and RAGSITE_SEARCH_PASSWORD.")

S3_BUCKET = environment.text("RAGSITE_S3_BUCKET")
_bucket = {
    "bucket_name": S3_BUCKET,
    "location": environment.text("RAGSITE_S3_FOLDER", "originals").strip("/"),
    "endpoint_url": environment.web_address("RAGSITE_S3_URL") or None,
    "region_name": environment.text("RAGSITE_S3_REGION") or None,
    "access_key": environment.text("RAGSITE_S3_ACCESS_KEY") or None,
    "secret_key": environment.text("RAGSITE_S3_SECRET_KEY") or None,
}
STORAGES = {
    "default": {"BACKEND": "ragsite.runtime.bucket.BucketStorage", "OPTIONS": _bucket}
    if S3_BUCKET
    else {"BACKEND": "django.core.files.storage.FileSystemStorage"},
    "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
}
MEDIA_ROOT = DATA_DIR / "originals"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700

STATIC_URL = "/static/"
STATICFILES_DIRS = [
    ASSETS_DIR / "static",
    ("fonts", str(importlib.resources.files("fontpkg_inter") / "files")),
]
SERVESTATIC_USE_FINDERS = True  # No collectstatic step.
SERVESTATIC_MAX_AGE = 0  # Revalidated each time, so an upgrade never meets a stale script.

# Application

INSTALLED_APPS = [
    "ragsite.operations",
    "ragsite.admin.apps.ConsoleAdminConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "django.contrib.postgres",
    "procrastinate.contrib.django",
    "ninja",
    "allauth",
    "allauth.account",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "ragsite.accounts",
    "knowledge",
    "chat",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "servestatic.middleware.ServeStaticMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "ragsite.web.middleware.HostMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "ragsite.web.middleware.RequestContextMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "ragsite.web.middleware.UserErrorMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "ragsite.accounts.company.brand_context",
            ],
            "libraries": {"console": "ragsite.admin.navigation"},
        },
    }
]
ROOT_URLCONF = "ragsite.urls"
CSRF_FAILURE_VIEW = "ragsite.web.views.csrf_failure"
ASGI_APPLICATION = "ragsite.asgi.application"
TIME_ZONE = environment.time_zone("RAGSITE_TIME_ZONE")
LANGUAGE_CODE = environment.text("RAGSITE_LANGUAGE", "en")
FORMAT_MODULE_PATH = "ragsite.formats"
LOCALE_PATHS = [DATA_DIR / "locale"]

LOG_FORMAT = environment.choice("RAGSITE_LOG_FORMAT", ["text", "json"])
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"()": "ragsite.runtime.logs.Formatter", "as_json": LOG_FORMAT == "json"}},
    "handlers": {"stderr": {"class": "logging.StreamHandler", "formatter": "plain"}},
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"level": "WARNING", "handlers": []},  # Its own would mail errors, with their requests.
        "django.request": {"level": "ERROR"},
        "urllib3": {"level": "ERROR"},  # Its warnings hold whole URLs, and a download's URL can be a credential.
        "opensearch": {"level": "CRITICAL"},  # Ragsite reports its failures, once and without the query.
        "ragsite.requests": {"level": "INFO" if LOG_FORMAT == "json" else "WARNING"},
    },
}
