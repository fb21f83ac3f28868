"""The paper, as its mechanisms and its attack cite it."""

PAPER = (
    "Palanisamy, Dürr, Tariq and Rothermel, Preserving Privacy and Quality of Service in Complex "
    "Event Processing through Event Reordering, DEBS 2018, doi:10.1145/3210284.3210296"
)
