"""What is kept of each image, a run's records as arrays, and their saved form."""
