"""What a decider is shown: a trajectory, fitted to its token budget."""
