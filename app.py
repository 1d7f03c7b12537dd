"""`python app.py` is `spanscope serve`, and the entry point of a Hugging Face Space."""

import sys

from app.cli import main

if __name__ == "__main__":
    main(["serve", *sys.argv[1:]])
