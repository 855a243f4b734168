"""What the schemes share. Import its modules by name: each loads only what it needs."""
