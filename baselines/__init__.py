"""Other people's methods, loaded like any outside plug-in."""
