"""The Buildkite backend."""
