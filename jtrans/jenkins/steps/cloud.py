"""Clouds and clusters."""
