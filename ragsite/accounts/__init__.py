"""Users, groups, tokens, sign-in and the audit log."""
