"""Selection on tables with categories and missing values, judged by LightGBM."""
