"""``python -m fastig``."""

from fastig.cli import main

if __name__ == "__main__":
    main()
