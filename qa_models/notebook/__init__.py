"""Readings in notebooks."""
