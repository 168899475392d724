"""What carries a persona from one session to the next."""
