"""What the readers of PowerPoint, OpenDocument and RTF share: the meaning of formatting, and of a slide's layout."""
