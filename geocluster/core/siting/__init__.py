"""Placing facilities, on any distance."""
