"""A run's result, its intervals, comparisons and statistics."""
