"""Letters to a future self, with batons and digests."""
