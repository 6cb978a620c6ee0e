"""Figures, pages and tables made from results."""
