"""One module for each command: arguments in, library call, print."""
