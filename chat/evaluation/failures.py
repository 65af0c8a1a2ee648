"""Turns an error in a background run into a sentence for its page."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext

from ragsite.errors import SetupError, UserError

logger = logging.getLogger(__name__)


@contextmanager
def reporting_failure(name: str, fail: Callable[[str], None]) -> Iterator[None]:
    """Call `fail` with the reason if the block raises. A lost database connection is raised, to retry the job."""
    try:
        yield
    except (UserError, SetupError) as error:
        fail(str(error))
    except (OperationalError, InterfaceError):
        raise
    except Exception as error:
        logger.exception("%s failed", name)
        reason = gettext("Ragsite itself failed ({kind}); the server's log has the details.")
        fail(reason.format(kind=type(error).__name__))
