"""The fourth stage: from a situation to the one control that may be carried out."""
