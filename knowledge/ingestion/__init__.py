"""From a stored file or a source to published passages."""
