"""The keyless judge, its small networks and our changes to their weights."""
