"""Replacing secrets, e-mail addresses and card numbers in text."""
