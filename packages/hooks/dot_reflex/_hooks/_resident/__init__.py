"""A process that stays between hooks, so that a call or a result does not pay for imports."""
