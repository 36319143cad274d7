"""From the tables that were read to one clean table of collisions."""
