"""The GitHub Actions backend."""
