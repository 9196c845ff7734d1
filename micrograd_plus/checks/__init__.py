"""Checks that give a `Report`."""
