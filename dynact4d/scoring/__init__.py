"""Metrics, breakdowns, intervals and reports."""
