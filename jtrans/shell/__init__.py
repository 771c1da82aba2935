"""Flow and expressions as shell script."""
