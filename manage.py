#!/usr/bin/env python
from ragsite.operations.cli import main

if __name__ == "__main__":
    main()
