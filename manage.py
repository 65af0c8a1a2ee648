#!/usr/bin/env python
from ragsite.console.cli import main

if __name__ == "__main__":
    main()
