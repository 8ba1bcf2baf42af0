"""Tables in, runs in and out."""
