"""Running replicates, keeping them, and the files that describe a study."""
