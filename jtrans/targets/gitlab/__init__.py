"""The GitLab CI backend."""
