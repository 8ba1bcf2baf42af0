"""What a budget buys, and what ``max_loss`` loses, on new rows."""
