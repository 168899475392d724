"""What every feature stands on: operations, transactions, settings, errors, text and time. It knows no feature."""
