"""The tuned arithmetic, on arrays of digits. It gives the integers that GMP or Sage would."""
