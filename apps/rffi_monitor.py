#!/usr/bin/env python3
from gnuradio.rffi.cli.monitor import main

if __name__ == "__main__":
    main()
