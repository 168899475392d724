"""Looking after the home: doctor, backup, restore and export."""
