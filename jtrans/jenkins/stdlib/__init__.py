"""The methods of Groovy and the JDK, on known values and on run-time ones."""
