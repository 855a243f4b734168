"""GMPFHE."""
