"""`python -m ratecheck` is the `ratecheck` command."""

from ratecheck.cli import main

main()
