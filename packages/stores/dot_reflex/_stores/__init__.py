"""Where receipts, saved runs and open questions are kept."""
