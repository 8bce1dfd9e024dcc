"""What the suites' views share: figures in words, verdicts, rankings and marked replies."""
