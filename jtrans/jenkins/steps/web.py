"""HTTP requests and SonarQube."""
