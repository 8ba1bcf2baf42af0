"""The selectors, and the validated front that they share."""
