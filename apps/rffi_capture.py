#!/usr/bin/env python3
from gnuradio.rffi.cli.capture import main

if __name__ == "__main__":
    main()
