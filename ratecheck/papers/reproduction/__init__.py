"""Section 4.3 of Donnet et al., recomputed: Tables 1 and 2, and Figures 1 to 3."""

REPRODUCTION = "section-4-3"  # the name of its folder, and its anchor in a report
SUMMARY = f"{REPRODUCTION}.json"
