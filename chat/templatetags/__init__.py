"""Template tags that load what one part of a page needs."""
