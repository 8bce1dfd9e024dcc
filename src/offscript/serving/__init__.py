"""HTTP fronts on the API."""
