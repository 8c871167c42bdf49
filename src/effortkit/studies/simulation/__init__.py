"""Simulation studies: draw from a known population, and count which rival each measure picks."""
