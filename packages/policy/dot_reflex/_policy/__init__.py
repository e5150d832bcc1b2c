"""The user's business rules, and what a run has done under them."""
