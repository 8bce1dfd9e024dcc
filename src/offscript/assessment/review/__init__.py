"""Correcting a run's scores by a person's marks: the sample, the sheet, the estimate."""
