"""The admin site, its sidebar, and the pages that span several apps."""
