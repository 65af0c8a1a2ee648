from django.http import HttpRequest, HttpResponse
from django.utils.deprecation import MiddlewareMixin

from ragsite.console.views import error_response
from ragsite.errors import Refusal


class RefusalMiddleware(MiddlewareMixin):
    """Gives every refusal its status and its sentence, as JSON or as a page."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return error_response(request, error.status, str(error)) if isinstance(error, Refusal) else None

    def process_response(self, request: HttpRequest, response: HttpResponse) -> HttpResponse:
        if response.status_code != 405:
            return response
        allowed = response.get("Allow", "")
        refusal = error_response(request, 405, f"This address takes {allowed}, not {request.method}.")
        refusal["Allow"] = allowed
        return refusal
