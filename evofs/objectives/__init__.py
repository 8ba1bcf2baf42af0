"""What a subset is worth: filter criteria, wrappers, the proxy, size and cost."""
