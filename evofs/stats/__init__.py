"""Statistics of columns: MIC, correlations and rankings."""
