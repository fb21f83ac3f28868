"""The paper's reordering, and the integer programming that mechanisms share."""
