"""The two-party protocols of section 4. The server holds the secret keys; both are semi-honest."""
