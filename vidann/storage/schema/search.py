"""What search keeps."""
