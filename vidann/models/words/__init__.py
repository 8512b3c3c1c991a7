"""Tag models for titles, descriptions, categories and existing tags."""
