"""`python -m crossgap`."""

from crossgap.cli.main import main

main()
