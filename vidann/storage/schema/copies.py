"""The copies that were found."""
