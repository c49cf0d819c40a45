"""Cadences, triggers and serving."""
