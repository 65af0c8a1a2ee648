"""What the API's routes in every app declare alike: cleaned text, and replies that are not JSON."""

from typing import Annotated, Any

from pydantic import AfterValidator

from ragsite.text import clean, clean_line

Line = Annotated[str, AfterValidator(clean_line)]
Text = Annotated[str, AfterValidator(lambda text: clean(text).strip())]


def replies_with(*media_types: str) -> dict[str, Any]:
    """Return the `openapi_extra` of a route whose reply is of these types."""
    return {"responses": {200: {"content": {media_type: {} for media_type in media_types}}}}


FILE = replies_with("application/octet-stream")
ORIGINAL = replies_with("application/octet-stream", "application/pdf")
EVENTS = replies_with("text/event-stream")
