from chat.admin import cases, runs, sets

__all__ = ["cases", "runs", "sets"]
