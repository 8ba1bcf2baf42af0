"""The proxy objective and its regularisation."""
