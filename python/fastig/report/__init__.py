"""Figures and the study's page. matplotlib is loaded only to draw."""
