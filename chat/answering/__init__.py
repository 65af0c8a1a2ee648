"""The one answer pipeline, which the chat, the API and the command line all call."""
