"""Turns assay's records into one self-contained HTML page."""
