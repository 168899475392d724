"""The Discord client: what comes in, and what the outbox sends."""
