"""Searching for an edit that makes a persona hold, and testing the winner once."""
