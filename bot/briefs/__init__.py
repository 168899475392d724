"""What every brief is made of: a persona's memory and letters, within a budget."""
