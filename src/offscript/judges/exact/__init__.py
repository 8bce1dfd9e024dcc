"""Breaks that code alone can find. These checks run beside every judge."""
