"""What users hand on: HTML reports and R scripts."""
