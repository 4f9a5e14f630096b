"""People: bodies, their looks, their clothes and how all of these move."""
