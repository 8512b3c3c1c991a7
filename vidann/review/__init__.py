"""What reviewers browse."""
