"""Reads e-mail: one message in MIME or Outlook's form, or a mailbox."""
