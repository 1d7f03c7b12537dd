"""Asking a second model whether the passage says what an answer says."""
