"""`python -m geocluster`."""

from .cli import main

main()
