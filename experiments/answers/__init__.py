"""Whether the table of features tells the truth."""
