"""Attackers who look for hidden matches in a release, and the measure of their success."""
