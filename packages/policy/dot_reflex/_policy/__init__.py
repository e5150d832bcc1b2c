"""The user's business rules, and the answers that people give."""
