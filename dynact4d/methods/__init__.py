"""The method interface, the baselines and the oracles."""
