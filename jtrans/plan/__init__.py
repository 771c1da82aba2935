"""Passes that cut the IR into jobs, and work out what crosses between them."""
