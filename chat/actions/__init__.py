"""Every write to conversations and answers: one plain function each."""
