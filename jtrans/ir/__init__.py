"""The intermediate representation: what a pipeline does, with no Groovy left and no platform chosen."""
