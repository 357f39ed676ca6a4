"""Files of label maps."""
