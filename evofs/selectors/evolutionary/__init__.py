"""The evolutionary selector: its method, prior and budget."""
