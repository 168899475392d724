"""Letters between a past and a future self, carried by a courier."""
