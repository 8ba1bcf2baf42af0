"""Predictive models that selected features feed."""
