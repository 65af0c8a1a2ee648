"""What the readers of Word, PowerPoint, OpenDocument and RTF share: the meaning of formatting and of layout."""
