"""Correcting a run's rate of breaks by a person's marks: the sample, the sheet, the estimate."""
