"""From recordings to features, speaker normalisation, and the three-layer model."""
