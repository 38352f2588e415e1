#!/usr/bin/env python3
from rffi.cli.incidents import main

if __name__ == "__main__":
    main()
