"""locsem inside training frameworks. Each adapter imports its framework, and so is loaded on demand."""
