"""The Prometheus metrics of a web process. No label may hold anything that a user chose."""

from prometheus_client import Counter, Histogram

_SECONDS = (0.01, 0.05, 0.1, 0.25, 0.5, 1, 2, 4, 8, 15, 30, 60, 120)

REQUESTS = Counter("ragsite_requests", "Requests, by the pattern of their path.", ["method", "route", "status"])
REQUEST_SECONDS = Histogram("ragsite_request_seconds", "Until the reply was complete.", ["route"], buckets=_SECONDS)
ANSWER_SECONDS = Histogram("ragsite_answer_seconds", "Of finished answers.", ["writer", "outcome"], buckets=_SECONDS)
