"""What migrating many repositories would take."""
