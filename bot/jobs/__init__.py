"""What runs by itself. The bot gives each job a task and a timer, and the night also runs without the bot."""
