"""The ways of learning which keyword belongs to which region."""
