"""Multi-objective searches over bit masks."""
