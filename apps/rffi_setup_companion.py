#!/usr/bin/env python3
from rffi.cli.companion import main

if __name__ == "__main__":
    main()
