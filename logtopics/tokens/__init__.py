"""A message as tokens, and all that is known about words."""
