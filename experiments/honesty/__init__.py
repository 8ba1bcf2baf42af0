"""Whether the reported score holds on new rows."""
