"""One backend for each platform."""
