"""YAML to a validated, frozen spec."""
