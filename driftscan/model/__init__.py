"""Plain typed data that the other packages exchange."""
