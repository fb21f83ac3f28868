"""The vocabulary that every other part shares: streams, patterns, policies and plug-ins."""
