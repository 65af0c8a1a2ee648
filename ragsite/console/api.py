"""The REST API: each app's routes, behind one token check and one shape of error."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from ninja import NinjaAPI, Swagger
from ninja.errors import AuthenticationError, ValidationError

import chat.api
import knowledge.api
from ragsite.accounts.api import TokenAuth

api = NinjaAPI(
    title="Ragsite",
    version="1",
    description="Routes act with the rights of the token's user. `ragsite token NAME` makes a token.",
    auth=TokenAuth(),
    docs=Swagger(settings={"validatorUrl": None}),  # Its default is a service on another host.
)
api.add_router("/v1", knowledge.api.router)
api.add_router("/v1", chat.api.router)


@api.exception_handler(AuthenticationError)
def unauthorised(request: HttpRequest, error: AuthenticationError) -> HttpResponse:
    detail = "The request needs a valid token, sent as `Authorization: Bearer TOKEN`."
    return JsonResponse({"detail": detail}, status=401, headers={"WWW-Authenticate": "Bearer"})


@api.exception_handler(ValidationError)
def invalid(request: HttpRequest, error: ValidationError) -> HttpResponse:
    faults = []
    for fault in error.errors:
        place, *names = map(str, fault["loc"])
        names = names[1:] if place == "body" else names  # The first is the view's own name for the body.
        faults.append(f"{'.'.join(names) or place}: {fault['msg']}")
    return JsonResponse({"detail": f"The request is not valid ({'; '.join(faults)})."}, status=422)
