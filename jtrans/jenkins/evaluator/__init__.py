"""The parts that partial evaluation is made of. They know values, but not Groovy's syntax. `core.py` lists them."""
