"""The owner's page, which `view` writes."""
